import './inputs.css';
import { Search } from 'lucide-react';
import type { ComponentProps } from 'react';

export function Input({ className = '', ...rest }: ComponentProps<'input'>) {
  return <input className={`input ${className}`} spellCheck={false} autoComplete="off" {...rest} />;
}

export function Select({ className = '', ...rest }: ComponentProps<'select'>) {
  return <select className={`input ${className}`} {...rest} />;
}

interface SearchProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Esc clears it. In the main window, `/` and Ctrl+F lead to the first one. */
export function SearchInput({ label, onChange, ...rest }: SearchProps) {
  return (
    <div className="search">
      <Search />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        onChange={(event) => onChange(event.target.value)}
        {...rest}
      />
    </div>
  );
}

interface SwitchProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  checked: boolean;
  onChange: (checked: boolean) => void;
}

/** Name it with a surrounding `<label>` or with `aria-label`. */
export function Switch({ onChange, ...rest }: SwitchProps) {
  return (
    <input
      type="checkbox"
      role="switch"
      className="switch"
      onChange={(event) => onChange(event.target.checked)}
      {...rest}
    />
  );
}
