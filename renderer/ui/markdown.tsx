import './markdown.css';
import { lazy, memo, Suspense } from 'react';

const ParsedMarkdown = lazy(async () => ({
  default: (await import('./parsed-markdown.tsx')).ParsedMarkdown,
}));

/** Parsing more than this would freeze the window. */
const MAX_PARSED_CHARACTERS = 50_000;

/** HTML in the text stays text, and nothing in it is fetched. */
export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const plain = <p>{text}</p>;
  return (
    <div className="markdown">
      {text.length > MAX_PARSED_CHARACTERS ? (
        plain
      ) : (
        <Suspense fallback={plain}>
          <ParsedMarkdown text={text} />
        </Suspense>
      )}
    </div>
  );
});
