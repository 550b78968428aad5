// What changed between two runs under the user's filters, and whether it is more than noise. It
// follows src/analysis/diff/, for one run a side; the rows were matched there.
import type { CodeKey, Profile } from '../data/profile';
import { Study } from './study';

export type Verdict = 'same' | 'noise' | 'grew' | 'shrank';
type Sides<T> = [old: T, now: T];

export interface Change {
    cost: Sides<number>;
    /** Of new minus old. */
    interval: [low: number, high: number];
    verdict: Verdict;
}

export interface DiffRow extends Change {
    /** 0 on a side that lacks it. */
    group: Sides<number>;
    calls: Sides<number>;
    isEstimated: boolean;
}

/** The chance that sampling alone makes the whole or any row seem to have changed. */
const RISK = 0.05;

export const amountOf = ({ cost }: Change): number => cost[1] - cost[0];
export const isReal = ({ verdict }: Change): boolean => verdict === 'grew' || verdict === 'shrank';

/** The standard deviations that chance exceeds with this risk. The series is that of erf. */
function deviationsFor(risk: number): number {
    let [low, high] = [0, 10];
    while (high - low > 1e-12) {
        const z = (low + high) / 2;
        let series = 0;
        for (let n = 1, term = z; term > 1e-17 * series; term *= (z * z) / (n += 2)) series += term;
        if (1 - Math.sqrt(2 / Math.PI) * Math.exp((-z * z) / 2) * series > risk) low = z;
        else high = z;
    }
    return high;
}

// Byar's approximation of a Poisson limit.
function poissonLimit(count: number, deviations: number): number {
    if (count <= 0) return 0;
    return count * Math.max(1 - 1 / (9 * count) + deviations / (3 * Math.sqrt(count)), 0) ** 3;
}

/** What one sample stood for; 0 if all was counted. */
function sampleCost({ selection, whole, samples }: Study): number {
    const { period } = selection.metric;
    if (!period || selection.countsSamples) return Number(period > 0);
    return samples ? Math.max(period, whole / samples) : period;
}

export class Diff {
    readonly studies: Sides<Study>;
    private readonly steps: number[];

    constructor(base: Profile, { profile, request }: Study) {
        const narrowed = { ...request, hidesOtherModules: true };
        this.studies = [new Study(base, narrowed), new Study(profile, narrowed)];
        this.steps = this.studies.map(sampleCost);
    }

    get isSampled(): boolean {
        return this.steps.some((step) => step > 0);
    }

    get whole(): Change {
        return this.judge(1)([this.studies[0].whole, this.studies[1].whole]);
    }

    /** Half of the risk goes to the whole, and the things that are compared share the rest. */
    judge(compared: number): (cost: Sides<number>) => Change {
        const deviations = deviationsFor(RISK / 2 / Math.max(compared, 1));
        return (cost) => {
            const [old, now] = this.steps.map((step, side) => {
                const count = step && Math.abs(cost[side]) / step;
                return {
                    below: step * (count - poissonLimit(count, -deviations)),
                    above: step * (poissonLimit(count + 1, deviations) - count),
                };
            });
            const amount = cost[1] - cost[0];
            const low = amount - Math.hypot(now.below, old.above);
            const high = amount + Math.hypot(now.above, old.below);
            const verdict = low > 0 ? 'grew' : high < 0 ? 'shrank' : amount ? 'noise' : 'same';
            return { cost, interval: [low, high], verdict };
        };
    }

    /** Real changes first, and of those the largest. */
    rows(key: CodeKey, figure: 'self' | 'total'): DiffRow[] {
        const byIdentity = new Map<number, Omit<DiffRow, 'interval' | 'verdict'>>();
        this.studies.forEach((study, side) => {
            const graph = study.graph(key);
            const { identities } = study.profile.groups[key];
            for (const group of graph.rows) {
                const row = byIdentity.get(identities[group]) ?? {
                    group: [0, 0],
                    cost: [0, 0],
                    calls: [0, 0],
                    isEstimated: false,
                };
                row.group[side] = group;
                row.cost[side] += graph[figure][group];
                row.calls[side] += graph.calls[group];
                row.isEstimated ||= figure === 'total' && graph.isEstimated[group] !== 0;
                byIdentity.set(identities[group], row);
            }
        });
        const rows = [...byIdentity.values()];
        const judge = this.judge(rows.filter(({ cost }) => cost[0] || cost[1]).length);
        return rows
            .map((row) => ({ ...row, ...judge(row.cost) }))
            .sort(
                (a, b) =>
                    Number(isReal(b)) - Number(isReal(a)) ||
                    Math.abs(amountOf(b)) - Math.abs(amountOf(a)) ||
                    b.cost[1] - a.cost[1],
            );
    }
}
