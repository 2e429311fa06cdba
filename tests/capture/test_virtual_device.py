import pytest
import torch
import triton

from jupyter_amdsched import AmdschedError, analyse


def test_tensors_know_where_they_are():
    with analyse():
        host, device = torch.ones(3), torch.ones(3, device="cuda:0")
        assert (host.is_cuda, device.is_cuda, device.device) == (False, True, torch.device("cuda", 0))
        assert device.device == triton.runtime.driver.active.get_active_torch_device()
        derived = [device * 2, device[1:], device.new_zeros(2), torch.cat([device, device]), device.max(0).values]
        assert all(each.is_cuda for each in (*derived, torch.empty_like(device), host.to(device), host.type_as(device)))
        assert not any(each.is_cuda for each in (host + 1, device.cpu(), torch.ones_like(device, device="cpu")))
    with analyse():
        assert device.is_cuda
    assert not device.is_cuda


def test_transfers_copy_and_other_conversions_do_not():
    with analyse():
        host = torch.zeros(3)
        device = host.cuda()
        for copy in (device.cpu(), device.to("cpu"), host.to(device="cuda"), torch.as_tensor(host, device="cuda")):
            copy += 1
        assert not host.any()
        assert not device.any()
        assert (
            device.cuda()
            is device.to("cuda")
            is device.to(torch.float32)
            is torch.as_tensor(device, device="cuda")
            is device
        )
        assert host.cpu() is host
        assert host.to("cuda", torch.float16, non_blocking=True).dtype == torch.float16


def test_modules_optimisers_generators_and_autocast_work():
    with analyse():
        generator = torch.Generator(device="cuda").manual_seed(1)
        x = torch.randn(4, 8, device="cuda", generator=generator)
        assert isinstance(generator, torch.Generator)
        assert torch.equal(x, torch.randn(4, 8, device="cuda", generator=generator.manual_seed(1)))
        model = torch.nn.Sequential(torch.nn.Linear(8, 8).cuda(), torch.nn.Linear(8, 1, device="cuda")).to("cuda")
        optimiser = torch.optim.Adam(model.parameters())
        before = model[0].weight.clone()
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = model(x).sum()
        loss.backward()
        optimiser.step()
        torch.cuda.synchronize()
        assert (loss.dtype, model[0].weight.grad.is_cuda) == (torch.bfloat16, True)
        assert not torch.equal(before, model[0].weight)


def test_a_default_device_applies_inside_the_cell_only():
    with analyse():
        with torch.device("cuda"):
            assert torch.ones(1).is_cuda
        torch.set_default_device("cuda")
        assert torch.ones(1).is_cuda
        assert not torch.ones(1, device="cpu").is_cuda
    assert torch.ones(1).device.type == "cpu"


def test_device_properties_come_from_the_target():
    with analyse(arch="mi355x"):
        driver = triton.runtime.driver.active
        assert torch.cuda.is_available()
        assert torch.cuda.get_device_properties(0).multi_processor_count == 256
        assert driver.get_current_target().arch == "gfx950"
        assert driver.utils.get_device_properties(0)["max_shared_mem"] == 160 * 1024


def test_do_bench_says_that_it_needs_a_gpu():
    with pytest.raises(AmdschedError, match="needs an AMD GPU"), analyse():
        triton.testing.do_bench(lambda: None)


@pytest.mark.parametrize("ending", [ValueError, KeyboardInterrupt, SystemExit])
def test_torch_and_triton_are_as_they_were_however_the_cell_ends(ending):
    runtime = triton.runtime
    owners = (torch.cuda, torch.version, torch.autograd, torch.autocast, runtime.driver, runtime.JITFunction)
    owners += (runtime.Autotuner, runtime.Heuristics, triton.compiler.CompiledKernel)

    def state():
        return (
            [dict(vars(owner)) for owner in owners],
            torch.Generator,
            torch.overrides._get_current_function_mode_stack(),
        )

    before = state()
    with pytest.raises(ending), analyse():
        raise ending
    assert state() == before
