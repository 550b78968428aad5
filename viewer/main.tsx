// Draws the summary as soon as the costs are read, and the rest when it has arrived.
import { render } from 'preact';
import { loadCosts, loadRest } from './data/contents';
import { App } from './shell/app';
import { Failure } from './widgets/empty';

async function start(root: HTMLElement): Promise<void> {
    try {
        const costs = await loadCosts();
        document.title = `${costs.profile.title.slice(0, 80)} · dwell`;
        render(<App contents={costs} />, root);
        await new Promise((resolve) => setTimeout(resolve, 20)); // lets the browser paint
        render(<App contents={await loadRest(costs)} />, root);
    } catch (error) {
        render(<Failure error={error} />, root);
    }
}

void start(document.getElementById('app') as HTMLElement);
