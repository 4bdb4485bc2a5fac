/* A loop's source, with the instructions that each line ran in it. */

/** @typedef {Map<number, Count>} LineCounts  By line number. */

const SOURCE_CONTEXT = 3;

/**
 * @param {any} source
 * @param {LineCounts} counts
 * @returns {number[]} The counted lines and those around them, in order.
 */
function linesToShow(source, counts) {
    const numbers = new Set(counts.keys());
    for (const line of counts.keys()) {
        for (let near = line - SOURCE_CONTEXT; near <= line + SOURCE_CONTEXT; near++) {
            if (source.lines?.[near] !== undefined) numbers.add(near);
        }
    }
    return [...numbers].sort((a, b) => a - b);
}

/**
 * @param {any} source
 * @param {number} line
 * @param {Count | undefined} instructions
 * @param {Count} total  Of the loop.
 * @returns {HTMLElement}
 */
function sourceLine(source, line, instructions, total) {
    const text =
        line < 1
            ? '(no line)'
            : (source.lines?.[line] ?? (source.lines ? '(past the end of the file)' : ''));
    const amount = withAttributes(make('td.number', briefForm('count', instructions)), {
        title: fullForm('count', instructions),
    });
    return make(
        instructions === undefined ? 'tr' : 'tr.counted',
        withBar(amount, shareOf(instructions ?? 0, total)),
        make('td.line', `${line}`),
        make('td.code', text),
    );
}

/**
 * @param {any} source
 * @param {LineCounts} counts
 * @param {Count} total
 * @returns {HTMLElement}
 */
function sourceListing(source, counts, total) {
    const numbers = linesToShow(source, counts);
    const gap = () => make('tr', make('td'), make('td.line', '\u22ee'), make('td'));
    const lines = numbers.flatMap((line, index) => [
        index > 0 && numbers[index - 1] + 1 < line && gap(),
        sourceLine(source, line, counts.get(line), total),
    ]);
    return make(
        'div.listing',
        withAttributes(make('p.file', make('bdi', baseName(source.path))), {title: source.path}),
        source.problem && make('p.warning', make('bdi', source.path), ': ', source.problem),
        make('div.scrolls', make('table.source', lines)),
    );
}

/**
 * @param {Loop} loop
 * @returns {HTMLElement} The loop's own file first, and then those that were inlined into it.
 */
function loopSource({row, detail}) {
    const files = new Map();
    for (const [file, line, instructions] of detail.lines) {
        files.set(file, (files.get(file) ?? new Map()).set(line, count(instructions)));
    }
    const unplaced = files.get(-1)?.get(0),
        {sources} = report.loops;
    files.delete(-1);
    const isOwn = file => Number(baseName(sources[file].path) === baseName(row.file ?? ''));
    const ordered = [...files].sort(([a], [b]) => isOwn(b) - isOwn(a));
    return make(
        'div',
        make(
            'h4',
            'Source',
            files.size > 0 && ', with the instructions that each line ran in this loop',
        ),
        ordered.map(([file, counts]) => sourceListing(sources[file], counts, row.instructions)),
        !files.size
            ? make(
                  'p.absent',
                  'This code has no line numbers; ',
                  make('code', '-g'),
                  ' or its debug file gives them.',
              )
            : unplaced && make('p.remark', `${scaled(unplaced)} instructions have no line.`),
    );
}
