// Real files from other profilers. They live outside the project, in the folder DWELL_CORPUS.
import path from 'node:path';

/** Options for a test that reads the corpus: `test('name', needsCorpus, () => ...)`. */
export const needsCorpus = {
    skip: process.env.DWELL_CORPUS ? false : 'DWELL_CORPUS is not set',
};

/** A path in the corpus. Hand it to dwell through `Workspace.copy`, which makes it readable. */
export function corpusPath(...parts) {
    return path.resolve(process.env.DWELL_CORPUS, ...parts);
}
