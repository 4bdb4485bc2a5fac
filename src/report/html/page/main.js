/* Puts the page together. embed.cmake joins all the scripts here, and then calls main(). */

/** Builds the sections and the links to them, and then draws the charts. */
function main() {
    /** @type {Array<[string, string, () => Child[]]>} */
    const sections = [
        ['summary', 'Summary', summarySection],
        ['loops', 'Loops', loopsSection],
        ['functions', 'Functions', functionsSection],
        ['time', 'Over time', timelineSection],
        ['caches', 'Cache misses', cachesSection],
        ['patterns', 'Patterns', patternsSection],
        ['objects', 'Objects', objectsSection],
        ['ranks', 'Ranks and threads', ranksSection],
        ['run', 'The run', runSection],
    ];
    const links = sections.map(([id, title]) => withAttributes(make('a', title), {href: `#${id}`}));
    const parts = sections.map(
        ([id, title, build]) => withAttributes(make('section', make('h2', title), build()), {id}));
    document.body.append(pageHeader(), make('nav', links), make('main', parts));
    drawCharts();
    followColours();
    followLoopLink();
    addEventListener('hashchange', followLoopLink);
}
