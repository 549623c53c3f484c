import type { MouseEvent } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { call, isDesktop } from './bridge.ts';
import { CodeBlock } from './code.tsx';
import { toastError } from './toast.tsx';

function open(event: MouseEvent<HTMLAnchorElement>): void {
  if (!isDesktop) return;
  event.preventDefault();
  call('desktop.openLink', { url: event.currentTarget.href }).catch(toastError);
}

const COMPONENTS: Components = {
  a: ({ href = '', children }) =>
    /^https?:\/\//i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noreferrer" onClick={open}>
        {children}
      </a>
    ) : (
      <span title={href}>{children}</span>
    ),
  img: ({ alt, src }) => <span className="muted">[image: {alt || src}]</span>,
  input: ({ checked }) => <span>{checked ? '☑' : '☐'}</span>,
  pre({ node }) {
    const code = node?.children[0];
    const content = code?.type === 'element' ? code.children[0] : undefined;
    return <CodeBlock text={content?.type === 'text' ? content.value.replace(/\n$/, '') : ''} />;
  },
};

export function ParsedMarkdown({ text }: { text: string }) {
  return (
    <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
      {text}
    </ReactMarkdown>
  );
}
