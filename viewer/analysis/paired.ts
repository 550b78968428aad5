// The call trees of two runs, laid over each other. Its groups are the identities of functions.
import { Branch } from './branches';
import type { Study } from './study';

/** Its total is that of both runs together, so that what vanished still has a width. */
export class Paired extends Branch {
    /** The branches of the old and of the new run. Several functions may have one identity. */
    readonly sides: [Branch[], Branch[]] = [[], []];
    readonly cost: [old: number, now: number] = [0, 0];

    private constructor(
        private readonly studies: Study[],
        identity: number,
        parent?: Branch,
    ) {
        super(identity, parent);
    }

    static root(studies: Study[]): Paired {
        const root = new Paired(studies, 0);
        studies.forEach((study, side) => root.add(side, study.branches(false, false)));
        return root;
    }

    protected split(): Branch[] {
        const byIdentity = new Map<number, Paired>();
        this.sides.forEach((branches, side) => {
            const { identities } = this.studies[side].profile.groups.function;
            for (const child of branches.flatMap(({ children }) => children)) {
                const identity = identities[child.group];
                const pair = byIdentity.get(identity) ?? new Paired(this.studies, identity, this);
                byIdentity.set(identity, pair);
                pair.add(side, child);
            }
        });
        return [...byIdentity.values()];
    }

    private add(side: number, branch: Branch): void {
        this.sides[side].push(branch);
        this.cost[side] += branch.total;
        this.total += branch.total;
    }
}
