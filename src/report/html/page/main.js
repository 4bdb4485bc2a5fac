/* Puts the page together. embed.cmake joins all the scripts here, and then calls main(). */

/**
 * A fault in one section must not cost the reader the others.
 * @param {() => Child[]} build
 * @returns {Child[]}
 */
function attempt(build) {
    try {
        return build();
    } catch (error) {
        console.error(error);
        return [make('p.warning', `This part cannot be shown: ${error}`)];
    }
}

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
    const parts = sections.map(([id, title, build]) =>
        withAttributes(make('section', make('h2', title), attempt(build)), {id}),
    );
    document.body.append(pageHeader(), make('nav', links), make('main', parts));
    drawCharts();
    followColours();
    followLoopLink();
    addEventListener('hashchange', followLoopLink);
}
