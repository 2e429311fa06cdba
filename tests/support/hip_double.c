// Stands in for libamdhip64. It hands each launch to a callback, and takes any pointer for a device pointer.
#define __HIP_PLATFORM_AMD__
#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <stdlib.h>
#include <string.h>

typedef struct { size_t size; char code[]; } Module;
int (*on_launch)(const char *code, size_t size, const unsigned *shape, void **parameters);

static int succeed(void) { return 0; }
static const char *describe(int error) { return "the test double failed"; }

static int properties(hipDeviceProp_t *out, int device) {
  *out = (hipDeviceProp_t){.sharedMemPerBlock = 65536, .warpSize = 64, .multiProcessorCount = 304};
  strcpy(out->gcnArchName, "gfx942:sramecc+:xnack-");
  return 0;
}

static int load(Module **out, const Elf64_Ehdr *elf) {
  size_t size = elf->e_shoff + elf->e_shnum * elf->e_shentsize;
  (*out = malloc(sizeof(Module) + size))->size = size;
  memcpy((*out)->code, elf, size);
  return 0;
}

static int function(Module **out, Module *module) { return *out = module, 0; }
static int attribute(int *out, int which) { return *out = which == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0, 0; }
static int pointer(void **out, int which, void *given) { return *out = given, 0; }

static int launch(Module *module, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                  unsigned lds, void *stream, void **parameters) {
  return !on_launch ? 0 : on_launch(module->code, module->size, (unsigned[]){gx, gy, gz, bx, lds}, parameters);
}

hipError_t hipDriverGetVersion(int *version) { return *version = 70000000, 0; }

hipError_t hipGetProcAddress(const char *name, void **out, int version, uint64_t flags,
                             hipDriverProcAddressQueryResult *status) {
  const struct { const char *name; void *function; } known[] = {
      {"hipGetDeviceProperties", properties}, {"hipModuleLoadDataEx", load},     {"hipModuleGetFunction", function},
      {"hipFuncGetAttribute", attribute},     {"hipModuleLaunchKernel", launch}, {"hipPointerGetAttribute", pointer},
      {"hipGetErrorString", describe},
  };
  *out = succeed;
  for (size_t n = 0; n < sizeof known / sizeof *known; n++)
    if (!strncmp(name, known[n].name, strlen(known[n].name))) *out = known[n].function;
  return 0;
}
