import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { whole } from "../format.ts";
import { useShortcut } from "../hooks.ts";
import type { Item, Tree } from "./tree.ts";

const MOST_SHOWN = 12;

export function Search({
  tree,
  choose,
}: {
  tree: Tree;
  choose: (item: Item) => void;
}): JSX.Element {
  const [text, setText] = useState("");
  const [place, setPlace] = useState(0);
  const [isActive, setActive] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  useShortcut("/", () => input.current?.select());
  const found = useMemo(() => (text.trim() ? tree.search(text) : undefined), [tree, text]);
  const first = place - (place % MOST_SHOWN);
  const pick = (item: Item | undefined): void => {
    input.current?.blur();
    if (item) choose(item);
  };
  const press = (event: KeyboardEvent): void => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move && found?.length) {
      event.preventDefault();
      setPlace((place + move + found.length) % found.length);
    }
    if (event.key === "Enter") pick(found?.[place]);
    if (event.key === "Escape") pick(undefined);
  };
  return (
    <div class="search">
      <input
        ref={input}
        role="combobox"
        aria-label="Search nodes"
        aria-expanded={isActive && !!found}
        aria-controls="found"
        aria-activedescendant={`found-${place}`}
        placeholder="Search names and types   /"
        spellcheck={false}
        value={text}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setPlace(0);
        }}
        onKeyDown={press}
        onFocus={() => setActive(true)}
        onBlur={() => setActive(false)}
      />
      {isActive && found && (
        <div id="found" role="listbox" aria-label="Matches">
          {found.slice(first, first + MOST_SHOWN).map((item, i) => (
            <div
              key={item.id}
              id={`found-${first + i}`}
              role="option"
              tabIndex={-1}
              aria-selected={first + i === place}
              onMouseDown={() => pick(item)}
            >
              <span class="name">{item.name}</span>
              <span class="muted">{item.kind === "operator" ? item.type : item.kind}</span>
            </div>
          ))}
          <p class="muted">
            {found.length > 0
              ? `${whole(place + 1)} of ${whole(found.length)}`
              : "No node matches."}
          </p>
        </div>
      )}
    </div>
  );
}
