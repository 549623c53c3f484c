import { formatPath } from '../../common/format.ts';
import type { Ask, Question } from '../../common/session.ts';
import { useApp } from '../shell/app-context.ts';
import { CodeBlock, DiffView } from '../ui/code.tsx';
import { Markdown } from '../ui/markdown.tsx';

export function OptionText({ option }: { option: Question['options'][number] }) {
  return (
    <span className="prose">
      {option.label}
      {option.description && <span className="option-description">{option.description}</span>}
    </span>
  );
}

function Body({ ask }: { ask: Exclude<Ask, { kind: 'question' }> }) {
  const { home } = useApp().status;
  if (ask.kind === 'plan') return <Markdown text={ask.text} />;
  if (ask.format !== 'diff') return <CodeBlock text={ask.text} />;
  const [file = '', ...lines] = ask.text.split('\n');
  return <DiffView title={formatPath(file, home)} text={lines.join('\n')} />;
}

/** The command, change, plan or questions in full: never clipped, and never in a box that scrolls. */
export function AskText({ ask }: { ask: Ask }) {
  if (ask.kind === 'question') {
    return ask.questions.map(({ question, options }, index) => (
      <div key={index} className="question">
        <p className="prose">{question}</p>
        {options.map((option, place) => (
          <div key={place} className="option">
            <span className="muted number">{place + 1}</span>
            <OptionText option={option} />
          </div>
        ))}
      </div>
    ));
  }
  return (
    <>
      {ask.text && <Body ask={ask} />}
      {ask.cut && <p className="muted small">This is only the beginning. The terminal shows the rest.</p>}
    </>
  );
}
