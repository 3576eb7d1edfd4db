// What keys do in the editor.
import {
  acceptCompletion,
  closeBracketsKeymap,
  completionKeymap,
  insertBracket,
  selectedCompletionIndex,
} from "@codemirror/autocomplete";
import { defaultKeymap, historyKeymap } from "@codemirror/commands";
import { EditorView, keymap } from "@codemirror/view";

const bindings = keymap.of([
  { key: "Tab", run: acceptCompletion },
  // A line often ends in a short alias, which Enter must not complete unless the user has picked from the list.
  { key: "Enter", run: (view) => Boolean(selectedCompletionIndex(view.state)) && acceptCompletion(view) },
  ...completionKeymap.filter(({ key }) => key !== "Enter"),
  ...closeBracketsKeymap,
  ...defaultKeymap,
  ...historyKeymap,
]);

/** Left to itself, Chromium gives text that is typed over a selection the colour of what it replaces. */
const overtyping = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view;
    if (inputType !== "insertText" || data === null || state.selection.main.empty) return false;
    const replacement = state.update(state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    view.dispatch(insertBracket(state, data) ?? replacement);
    return true;
  },
});

export const typing = [bindings, overtyping];
