// Highlighting for the files that `variant.save` and Triton's dumps write.
import { LanguageSupport, StreamLanguage } from "@codemirror/language";
import type { JupyterFrontEnd } from "@jupyterlab/application";
import type { IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import { tokens } from "../syntax";

const LANGUAGES = [
  { name: "Triton IR", stage: "ttir", extensions: ["ttir", "ttgir"] },
  { name: "LLVM IR", stage: "llir", extensions: ["ll", "llir"] },
  { name: "AMDGCN", stage: "amdgcn", extensions: ["amdgcn"] },
];
const STYLES: Record<string, string> = { op: "keyword", name: "variableName.special" };

function language(stage: string): LanguageSupport {
  const parser = StreamLanguage.define({
    token(stream) {
      const [next] = tokens(stream.string, stage, stream.pos);
      const starts = next?.start === stream.pos;
      stream.pos = starts ? next.end : (next?.start ?? stream.string.length);
      return starts ? (STYLES[next.kind] ?? next.kind) : null;
    },
  });
  return new LanguageSupport(parser);
}

export function addLanguages(documents: JupyterFrontEnd["docRegistry"], registry: IEditorLanguageRegistry): void {
  for (const { name, stage, extensions } of LANGUAGES) {
    const mime = `text/x-${stage}`;
    registry.addLanguage({ name, mime, extensions, support: language(stage) });
    documents.addFileType({ name, mimeTypes: [mime], extensions: extensions.map((each) => `.${each}`) });
  }
}
