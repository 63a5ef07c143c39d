// A new watchpoint.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Condition, Parameter } from "../api.ts";
import { Button, Choice } from "../controls.tsx";
import type { Item } from "../graph/tree.ts";
import { conditionText, parameterText } from "./words.ts";

interface Props {
  conditions: Condition[];
  selected?: Item;
  /** Without `within`, it watches every node of the condition's kind. */
  create: (id: string, parameters: Parameter[], within?: Item) => void;
  cancel: () => void;
}

export function WatchForm({ conditions, selected, create, cancel }: Props): JSX.Element {
  const [id, setId] = useState("tensor_overflow");
  const [checkName, setCheckName] = useState("");
  const [where, setWhere] = useState<"all" | "selected">("all");
  const condition = conditions.find((each) => each.id === id);
  const checks = condition?.parameters.filter((each) => each.param_type === "CHECK_PARAM") ?? [];
  const check = checks.find((each) => each.name === checkName) ?? checks[0];
  const needed =
    condition?.parameters.filter(
      (each) => each === check || check?.required_params?.includes(each.name),
    ) ?? [];
  const places: ["all" | "selected", string][] = [
    ["all", `Every ${condition?.supported_target_type.toLowerCase()}`],
  ];
  if (selected) places.push(["selected", `Only ${selected.label}`]);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const parameters = needed.map(({ name }) => ({ name, value: Number(fields.get(name)) }));
    create(id, parameters, where === "selected" ? selected : undefined);
  };
  return (
    <form class="card stack" aria-label="New watchpoint" onSubmit={submit}>
      <Choice
        label="Condition"
        value={id}
        options={conditions.map((each) => [each.id, conditionText(each.id)])}
        choose={setId}
      />
      {check && checks.length > 1 && (
        <Choice
          label="Test"
          value={check.name}
          options={checks.map(({ name }) => [name, parameterText(name)])}
          choose={setCheckName}
        />
      )}
      {needed.map(({ name, default_value }) => (
        <label key={`${id} ${name}`} class="field">
          <span>{parameterText(name)}</span>
          <input
            name={name}
            type="number"
            step="any"
            required
            defaultValue={`${default_value ?? ""}`}
          />
        </label>
      ))}
      <Choice label="Nodes" value={selected ? where : "all"} options={places} choose={setWhere} />
      <div class="row">
        <button type="submit" class="primary">
          Create
        </button>
        <Button act={cancel}>Cancel</Button>
      </div>
    </form>
  );
}
