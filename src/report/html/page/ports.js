/* The port table of a path through a loop. Cycles arrive in hundredths. */

/**
 * @param {?number} hundredths
 * @returns {string}
 */
function cycles(hundredths) {
    return hundredths === null || hundredths === undefined ? '' : (hundredths / 100).toFixed(2);
}

/**
 * @param {number[]} pairs  Ports and their cycles in turn.
 * @returns {Map<number, number>}
 */
function pressureOf(pairs) {
    return new Map(pairs.flatMap((port, index) => (index % 2 ? [] : [[port, pairs[index + 1]]])));
}

/**
 * @param {?number} hundredths
 * @param {number} whole  The cycles of an iteration.
 * @returns {HTMLElement} The darker, the more of those it is.
 */
function heatCell(hundredths, whole) {
    const cell = make('td.number.heat', cycles(hundredths));
    cell.style.setProperty('--heat', `${Math.min((hundredths ?? 0) / whole, 1) || 0}`);
    return cell;
}

/**
 * @param {number} bits
 * @returns {any[]} The marks that qualify a row's figures.
 */
function marksIn(bits) {
    return report.loops.ports.marks.filter(mark => bits & mark.bit);
}

/**
 * @param {any} path
 * @param {any[]} row
 * @param {number[]} ports  Those that have a column.
 * @returns {HTMLElement}
 */
function portRow(path, [address, text, file, line, pairs, critical, carried, bits], ports) {
    const pressure = pressureOf(pairs),
        source = report.loops.sources[file];
    const place = withAttributes(make('td.line', source ? `${line}` : ''), {
        title: source ? `${source.path}:${line}` : '',
    });
    return make(
        'tr',
        make('td.line', address),
        place,
        make(
            'td.code',
            word(text),
            marksIn(bits).map(mark => make('span.mark', mark.letter)),
        ),
        heatCell(carried, path.cycles),
        make('td.number', cycles(critical)),
        ports.map(port => heatCell(pressure.get(port), path.cycles)),
    );
}

/**
 * @param {any} path
 * @returns {Child[]}
 */
function portTable(path) {
    if (path.problem) return [make('p.warning', path.problem)];
    const sums = pressureOf(path.pressure),
        ports = [...sums.keys()];
    const names = ports.map(port => report.loops.ports.names[port]);
    const marks = marksIn(path.rows.reduce((bits, row) => bits | row.at(-1), 0));
    return [
        make(
            'p',
            make('b', `${cycles(path.cycles)} predicted cycles`),
            ` for each of its ${several(count(path.runs), 'run')} if all data is in L1, `,
            `limited by ${word(path.limit)}.`,
        ),
        make(
            'div.scrolls',
            make(
                'table.ports',
                make(
                    'thead',
                    make(
                        'tr',
                        ['address', 'line', 'instruction'].map(name => make('th', name)),
                        ['LCD', 'CP', ...names].map(name => make('th.number', name)),
                    ),
                ),
                make(
                    'tbody',
                    path.rows.map(row => portRow(path, row, ports)),
                ),
                make(
                    'tfoot',
                    make(
                        'tr',
                        make('td'),
                        make('td'),
                        make('td', 'sum'),
                        heatCell(path.carried, path.cycles),
                        make('td.number', cycles(path.critical)),
                        ports.map(port => heatCell(sums.get(port), path.cycles)),
                    ),
                ),
            ),
        ),
        make(
            'p.remark',
            'LCD: cycles on the longest loop-carried dependency. CP: on the critical path. ' +
                'The rest: on each port.',
            marks.map(mark => ` ${mark.letter}: ${mark.meaning}.`),
        ),
    ];
}

/**
 * @param {Loop} loop
 * @returns {?HTMLElement}
 */
function loopPorts({row, detail: {paths}}) {
    if (!paths.length) return null;
    const [first, ...others] = paths,
        all = row.paths;
    const overlaps = row.predicted_cycles_per_iteration < 0.95 * row.cycles_per_iteration;
    return make(
        'div',
        make(
            'h4',
            all > 1 ? `Port table of the heaviest of ${several(all, 'path')}` : 'Port table',
        ),
        portTable(first),
        overlaps &&
            make(
                'p.remark',
                'The table is for an endless loop. This one is short, ',
                'so its entries overlap and need fewer cycles.',
            ),
        others.map((path, index) =>
            folded(`Path ${index + 2}: ${several(count(path.runs), 'run')}`, () => portTable(path)),
        ),
    );
}
