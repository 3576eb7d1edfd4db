import { autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { history } from "@codemirror/commands";
import { bracketMatching, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorView, highlightActiveLineGutter, lineNumbers, placeholder } from "@codemirror/view";
import type { Catalog } from "../catalog/catalog.ts";
import { sentence } from "../format.ts";
import type { Problem } from "../model.ts";
import { h } from "../ui/dom.ts";
import { completionSources } from "./completion.ts";
import { dialect, editorColours, indexOfByte } from "./language.ts";
import { look } from "./look.ts";
import { typing } from "./typing.ts";

/** The SQL editor. Tab leaves it, unless a completion is on offer. */
export class Editor {
  readonly element = h("div", { class: "editor" });
  private readonly view: EditorView;

  constructor(text: string, catalog: Catalog, changed: (text: string) => void) {
    // In a shadow tree CodeMirror adopts its styles, where it would otherwise need an inline <style>.
    const root = this.element.attachShadow({ mode: "open" });
    this.view = new EditorView({
      root,
      parent: root,
      doc: text,
      extensions: [
        look,
        dialect,
        syntaxHighlighting(editorColours),
        lineNumbers(),
        EditorView.lineWrapping,
        highlightActiveLineGutter(),
        history(),
        bracketMatching(),
        closeBrackets(),
        autocompletion({ override: completionSources(catalog), icons: false, defaultKeymap: false }),
        placeholder("SELECT … FROM source.table"),
        typing,
        EditorView.contentAttributes.of({ "aria-label": "SQL" }),
        EditorView.updateListener.of((update) => update.docChanged && changed(this.text)),
      ],
    });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  /** The selection, or all the text if nothing is selected. */
  get statement(): string {
    const { from, to } = this.view.state.selection.main;
    return from === to ? this.text : this.view.state.sliceDoc(from, to);
  }

  focus(): void {
    this.view.focus();
  }

  /** Undo brings back what was there. */
  replace(text: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
  }

  insert(text: string): void {
    this.view.dispatch(this.view.state.replaceSelection(text));
    this.focus();
  }

  /** Underlines the word at fault, if the editor still holds `sql`. With no problem, clears the mark. */
  mark(sql: string, problem?: Problem): void {
    const { text } = this;
    const selected = this.view.state.selection.main.from;
    const start = text.startsWith(sql, selected) ? selected : text.indexOf(sql);
    const marks: Diagnostic[] = [];
    if (problem?.position !== undefined && start >= 0) {
      const at = start + Math.min(indexOfByte(sql, problem.position), Math.max(0, sql.trimEnd().length - 1));
      const word = /^(?:"[^"]*"|[\p{L}\p{N}_.])+|^./u.exec(text.slice(at))?.[0] ?? "";
      const message = [problem.message, problem.hint].flatMap((line) => (line ? sentence(line) : [])).join("\n");
      marks.push({ from: at, to: at + word.length, severity: "error", message });
    }
    const effects = marks.map(({ from }) => EditorView.scrollIntoView(from));
    this.view.dispatch(setDiagnostics(this.view.state, marks), { effects });
  }
}
