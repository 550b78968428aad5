/** Numbers pairs of 32-bit integers in the order in which they are first seen. Quicker than a Map. */
export class Pairs {
    readonly firsts: number[] = [];
    readonly seconds: number[] = [];
    private slots: Int32Array; // a pair's number plus one

    constructor(expected = 16) {
        this.slots = new Int32Array(2 ** Math.ceil(Math.log2(2 * expected + 2)));
    }

    get count(): number {
        return this.firsts.length;
    }

    number(first: number, second: number): number {
        const slot = this.slotOf(first, second);
        if (this.slots[slot]) return this.slots[slot] - 1;
        this.seconds.push(second);
        this.slots[slot] = this.firsts.push(first);
        if (2 * this.count > this.slots.length) this.grow();
        return this.count - 1;
    }

    private slotOf(first: number, second: number): number {
        const { slots, firsts, seconds } = this;
        const mixed = Math.imul(first, 0x9e3779b1) ^ Math.imul(second, 0x85ebca6b);
        for (let slot = mixed ^ (mixed >>> 15); ; slot++) {
            slot &= slots.length - 1;
            const pair = slots[slot] - 1;
            if (pair < 0 || (firsts[pair] === first && seconds[pair] === second)) return slot;
        }
    }

    private grow(): void {
        this.slots = new Int32Array(4 * this.slots.length);
        for (let pair = 0; pair < this.count; pair++)
            this.slots[this.slotOf(this.firsts[pair], this.seconds[pair])] = pair + 1;
    }
}
