import './button.css';
import { Check, Copy, type LucideIcon } from 'lucide-react';
import { type ComponentProps, type MouseEvent, useEffect, useState } from 'react';
import { toastError } from './toast.tsx';

interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  variant?: 'default' | 'primary' | 'quiet' | 'danger';
  small?: boolean;
  icon?: LucideIcon;
  /** While a returned promise is pending further clicks do nothing; if it rejects, a toast says why. */
  onClick?: (event: MouseEvent<HTMLButtonElement>) => unknown;
}

export function Button({
  variant = 'default',
  small,
  icon: Icon,
  onClick,
  className = '',
  children,
  ...rest
}: ButtonProps) {
  const [busy, setBusy] = useState(false);
  function click(event: MouseEvent<HTMLButtonElement>): void {
    const result = busy ? undefined : onClick?.(event);
    if (!(result instanceof Promise)) return;
    setBusy(true);
    void result.catch(toastError).finally(() => setBusy(false));
  }
  return (
    <button
      type="button"
      className={`button ${className}`}
      data-variant={variant}
      data-small={small || undefined}
      aria-disabled={busy || undefined}
      onClick={click}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  className = '',
  ...rest
}: ButtonProps & { icon: LucideIcon; label: string }) {
  return (
    <Button
      variant="quiet"
      className={`icon-button ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    />
  );
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 1500) : undefined;
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      small
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
    />
  );
}
