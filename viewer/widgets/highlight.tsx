// A line of C or C++ in colour. It sees one line, so the inside of a long comment goes by its star.
import type { JSX } from 'preact';

const KEYWORDS =
    'auto bool break case catch char class const constexpr continue default delete do double else ' +
    'enum extern float for goto if inline int long namespace new return short signed sizeof ' +
    'static struct switch template throw try typedef typename union unsigned using void volatile while';

const KINDS = ['comment', 'literal', 'keyword'];
const TOKEN = new RegExp(
    [
        /(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$))/.source,
        /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\b\d[\w.]*)/.source,
        `(^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.replaceAll(' ', '|')})\\b)`,
    ].join('|'),
);

export function Highlighted({ text }: { text: string }): JSX.Element {
    // Splitting yields plain text, and then one part for each kind.
    const parts = text.slice(0, 1000).split(TOKEN);
    return (
        <span class="code" title={text.length > 50 ? text.trim() : undefined}>
            {parts.map((part, at) =>
                part && at % 4 ? <span class={KINDS[(at % 4) - 1]}>{part}</span> : part,
            )}
        </span>
    );
}
