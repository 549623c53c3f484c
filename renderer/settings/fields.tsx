import { X } from 'lucide-react';
import { type FormEvent, type ReactNode, useState } from 'react';
import { messageOf } from '../../common/errors.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Segmented } from '../ui/choices.tsx';
import { Input, Switch } from '../ui/inputs.tsx';
import { toastError } from '../ui/toast.tsx';

export function Group({ title, about, children }: { title: string; about?: ReactNode; children: ReactNode }) {
  return (
    <section className="settings-group" aria-label={title}>
      <h2>{title}</h2>
      {about && <p className="muted small">{about}</p>}
      <div className="card">{children}</div>
    </section>
  );
}

interface Described {
  label: string;
  hint?: ReactNode;
}

export function Row({
  label,
  hint,
  error,
  children,
}: Described & { error?: string | null; children?: ReactNode }) {
  return (
    <div className="settings-row">
      <div className="settings-row-text">
        <bdi>{label}</bdi>
        {hint && <div className="muted small">{hint}</div>}
      </div>
      {children}
      <FieldError error={error} />
    </div>
  );
}

function FieldError({ error }: { error?: string | null }) {
  return (
    error && (
      <p className="settings-error small" role="alert">
        {error}
      </p>
    )
  );
}

interface FieldProps<Value> extends Described {
  value: Value;
  save: (value: Value) => Promise<unknown>;
}

export function SwitchField({ value, save, ...row }: FieldProps<boolean>) {
  return (
    <Row {...row}>
      <Switch
        aria-label={row.label}
        checked={value}
        onChange={(checked) => save(checked).catch(toastError)}
      />
    </Row>
  );
}

export function ChoiceField<Value extends string>({
  value,
  save,
  options,
  ...row
}: FieldProps<Value> & { options: { value: Value; label: string }[] }) {
  return (
    <Row {...row}>
      <Segmented
        label={row.label}
        options={options}
        value={value}
        onChange={(chosen) => save(chosen).catch(toastError)}
      />
    </Row>
  );
}

/** Typed text, which stays in its box beside the reason if it is refused. */
function useDraft(save: (text: string) => Promise<unknown>) {
  const [text, setText] = useState<string | null>(null);
  const [error, setError] = useState<string | null>(null);
  async function commit(event: FormEvent): Promise<void> {
    event.preventDefault();
    if (text === null) return;
    try {
      await save(text.trim());
      setText((latest) => (latest === text ? null : latest));
      setError(null);
    } catch (failure) {
      setError(messageOf(failure));
    }
  }
  const input = {
    'aria-invalid': error !== null,
    onChange: (event: FormEvent<HTMLInputElement>) => setText(event.currentTarget.value),
  };
  return { text, error, commit, input };
}

/** Saves on Enter, and on leaving the box. */
export function TextField({
  value,
  save,
  placeholder,
  unit,
  ...row
}: FieldProps<string> & { placeholder?: string; unit?: string }) {
  const { text, error, commit, input } = useDraft(save);
  return (
    <Row {...row} error={error}>
      <form className="settings-text" data-short={unit && ''} onSubmit={commit}>
        <Input
          {...input}
          aria-label={row.label}
          placeholder={placeholder}
          value={text ?? value}
          onBlur={commit}
        />
        {unit && <span className="muted">{unit}</span>}
      </form>
    </Row>
  );
}

export function AddRow({
  label,
  placeholder,
  add,
}: {
  label: string;
  placeholder: string;
  add: (text: string) => Promise<unknown>;
}) {
  const { text, error, commit, input } = useDraft(add);
  return (
    <form className="settings-row settings-add" onSubmit={commit}>
      <Input {...input} aria-label={label} placeholder={placeholder} value={text ?? ''} />
      <Button type="submit" disabled={!text?.trim()}>
        {label}
      </Button>
      <FieldError error={error} />
    </form>
  );
}

export function RemoveButton({ name, remove }: { name: string; remove: () => Promise<unknown> }) {
  return <IconButton small icon={X} label={`Remove ${name}`} onClick={remove} />;
}
