import './choices.css';
import type { KeyboardEvent, ReactNode } from 'react';

interface ChoicesProps<Value> {
  /** Read out by screen readers; not shown. */
  label: string;
  options: readonly { value: Value; label: ReactNode }[];
  value: Value;
  onChange: (value: Value) => void;
}

/** One tab stop, within which the arrow keys choose. */
function Choices<Value extends string | number>({
  label,
  options,
  value,
  onChange,
  tabs,
}: ChoicesProps<Value> & { tabs?: boolean }) {
  const chosen = options.findIndex((option) => option.value === value);
  function move(event: KeyboardEvent): void {
    const target = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    const index = (target + options.length) % options.length;
    const option = options[index];
    if (option) onChange(option.value);
    event.currentTarget.querySelectorAll('button')[index]?.focus();
  }
  return (
    <div
      className={tabs ? 'tabs' : 'segmented'}
      role={tabs ? 'tablist' : 'radiogroup'}
      aria-label={label}
      onKeyDown={move}
    >
      {options.map((option, index) => (
        <button
          key={option.value}
          type="button"
          role={tabs ? 'tab' : 'radio'}
          {...{ [tabs ? 'aria-selected' : 'aria-checked']: index === chosen }}
          tabIndex={index === Math.max(chosen, 0) ? 0 : -1}
          onClick={() => onChange(option.value)}
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}

export function Segmented<Value extends string | number>(props: ChoicesProps<Value>) {
  return <Choices {...props} />;
}

/** The strip alone: give what it shows `role="tabpanel"`. */
export function Tabs<Value extends string | number>(props: ChoicesProps<Value>) {
  return <Choices tabs {...props} />;
}
