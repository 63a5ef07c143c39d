// The small parts that every view uses.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Loaded, useShortcut } from "./hooks.ts";

interface ButtonProps {
  /** Without it the button is disabled. */
  act: (() => void) | false | undefined;
  shortcut?: string;
  /** For a button whose text is a symbol, or too short to stand alone. */
  label?: string;
  hint?: string;
  kind?: "primary" | "quiet";
  pressed?: boolean;
  children: ComponentChildren;
}

export function Button(props: ButtonProps): JSX.Element {
  const { shortcut, label, hint = label } = props;
  const act = props.act || undefined;
  useShortcut(shortcut, act);
  return (
    <button
      type="button"
      class={props.kind}
      disabled={!act}
      onClick={() => act?.()}
      aria-label={label}
      aria-pressed={props.pressed}
      aria-keyshortcuts={shortcut}
      title={hint && shortcut ? `${hint} (${shortcut})` : hint}
    >
      {props.children}
      {shortcut && !label && <kbd>{shortcut}</kbd>}
    </button>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  options: (readonly [value: T, text: string])[];
  choose: (value: T) => void;
}

export function Choice<T extends string>(props: ChoiceProps<T>): JSX.Element {
  return (
    <label class="field">
      <span>{props.label}</span>
      <select
        value={props.value}
        onChange={(event) => props.choose(event.currentTarget.value as T)}
      >
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Problem({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

/** The error, or else the value, or else a sign of waiting. */
export function Await<T>(props: {
  loaded: Loaded<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const { value, error } = props.loaded;
  if (error) return <Problem>{error}</Problem>;
  if (value === undefined) return <output class="loading">Loading…</output>;
  return <>{props.children(value)}</>;
}

export function Blank(props: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <main class="blank">
      <h1>{props.title}</h1>
      {props.children}
    </main>
  );
}

export function Header({ children }: { children?: ComponentChildren }): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem("theme"));
  useEffect(() => {
    document.documentElement.style.colorScheme = theme ?? "";
  }, [theme]);
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";
  const change = (): void => {
    localStorage.setItem("theme", other);
    setTheme(other);
  };
  return (
    <header class="top">
      <a class="brand" href="#start" title="All runs">
        <img src="icon.svg" alt="" width="22" height="22" />
        Sluice
      </a>
      {children ?? <span class="spacer" />}
      <Button act={change} label={`Use the ${other} theme`} kind="quiet">
        ◐
      </Button>
    </header>
  );
}
