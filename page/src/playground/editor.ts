// The scenario as text, with completion from the settings' declarations and a refusal at its line.

import {
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { element, fill, prose } from "../dom";
import type { Declaration } from "./engine";
import type { Session } from "./session";

const lull = 300;
const fromSession = Annotation.define<boolean>();

/** The heading that a key stands under, and its name there. */
function placeOf({ array, key }: Declaration): [heading: string, name: string] {
  if (array !== "") return [`[[${array}]]`, key];
  const dot = key.indexOf(".");
  return dot < 0 ? ["", key] : [`[${key.slice(0, dot)}]`, key.slice(dot + 1)];
}

function complete(settings: Declaration[], { state, pos }: CompletionContext): CompletionResult | null {
  const line = state.doc.lineAt(pos);
  const typed = line.text.slice(0, pos - line.from).trimStart();
  if (typed.startsWith("[")) {
    const headings = new Set(settings.map((setting) => placeOf(setting)[0]).filter(Boolean));
    return { from: pos - typed.length, options: [...headings].map((label) => ({ label })) };
  }
  const heading = [...state.sliceDoc(0, line.from).matchAll(/^\s*(\[\[?[\w.-]+\]\]?)/gm)].at(-1)?.[1] ?? "";
  const here = settings.filter((setting) => placeOf(setting)[0] === heading);
  const [, key, value] = /^([\w-]*)(?:\s*=\s*("?[\w.-]*))?$/.exec(typed) ?? [];
  if (key === undefined) return null;
  if (value === undefined) {
    const option = (setting: Declaration): Completion => {
      const label = placeOf(setting)[1];
      return {
        label,
        apply: `${label} = `,
        detail: setting.fallback,
        info: setting.help.replaceAll("`", ""),
      };
    };
    return { from: pos - key.length, options: here.map(option) };
  }
  const setting = here.find((each) => placeOf(each)[1] === key);
  if (!setting) return null;
  const values = setting.choices.length > 0 ? setting.choices : [setting.fallback].filter(Boolean);
  const options = values.map((each): Completion => {
    const label = setting.quoted ? `"${each}"` : each;
    // It replaces the rest of an old value too.
    const apply = (view: EditorView, _: Completion, from: number, to: number): void => {
      const rest = /^[\w.-]*"?/.exec(view.state.sliceDoc(to, view.state.doc.lineAt(to).to))?.[0] ?? "";
      view.dispatch({
        changes: { from, to: to + rest.length, insert: label },
        selection: { anchor: from + label.length },
      });
    };
    return { label, apply };
  });
  return { from: pos - value.length, options };
}

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--soft)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.atom], color: "var(--accent)", fontWeight: "600" },
]);

export function editorPanel(session: Session): HTMLElement {
  const [holder, verdict] = [element("div", { class: "editor" }), element("p", { role: "status" })];
  let [editor, timer]: [EditorView | undefined, number | undefined] = [undefined, undefined];

  const typed = (text: string): void => {
    session.draft = text;
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      timer = undefined;
      if (session.draft === text) void session.write(text);
    }, lull);
  };
  const make = (): EditorView =>
    new EditorView({
      parent: holder,
      extensions: [
        lineNumbers(),
        lintGutter(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        StreamLanguage.define(toml),
        syntaxHighlighting(colours),
        autocompletion({
          override: [(context) => complete(session.catalogue.settings, context)],
          icons: false,
        }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "The scenario's text" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((each) => each.annotation(fromSession)))
            typed(state.doc.toString());
        }),
      ],
    });
  const follow = (): void => {
    if (!editor || session.waiting > 0 || timer !== undefined) return;
    const { draft, played } = session;
    const text = editor.state.toText(draft ?? played.toml);
    if (!editor.state.doc.eq(text)) {
      editor.dispatch({
        changes: { from: 0, to: editor.state.doc.length, insert: text },
        annotations: fromSession.of(true),
      });
    }
    const refusal = draft === undefined ? undefined : session.refusal;
    const line = refusal && refusal.line > 0 && text.line(Math.min(refusal.line, text.lines));
    const marks = line
      ? [{ from: line.from, to: line.to, severity: "error" as const, message: refusal.message }]
      : [];
    editor.dispatch(setDiagnostics(editor.state, marks));
    verdict.className = refusal ? "bad" : "soft";
    fill(
      verdict,
      refusal
        ? [line ? `✕ Line ${line.number}: ` : "✕ ", ...prose(refusal.message)]
        : ["This text is what is playing. Its digest is ", element("code", {}, played.run.digest), "."],
    );
  };
  session.on("status", follow);
  // It is made when it is first shown, which keeps it out of the time that the page takes to open.
  session.onFrame(() => {
    if (editor || session.view.state.tab !== "text") return;
    editor = make();
    follow();
  });
  return element("div", { class: "text" }, verdict, holder);
}
