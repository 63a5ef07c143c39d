// The part of the view that the address holds, so that it can be shared.
import { useEffect, useState } from "preact/hooks";

/** A dump goes by its folder, which outlasts its session. */
export type Address = Partial<Record<"run" | "dump" | "rank" | "graph" | "node" | "slot", string>>;

const read = (): Address => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function linkTo(address: Address): string {
  const fields = Object.entries(address).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(fields)}`.replaceAll("%2F", "/");
}

/** Keeps the fields that `change` does not name. */
export function go(change: Address): void {
  location.hash = linkTo({ ...read(), ...change });
}

export function useAddress(): Address {
  const [address, setAddress] = useState(read);
  useEffect(() => {
    const update = (): void => setAddress(read());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}
