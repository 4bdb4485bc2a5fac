/* The roofline: each hot loop's predicted flop rate, against its flops for each byte of each level.
 * The marks of one loop lie on one horizontal line. */

const MOST_ROOFLINE_LOOPS = 8;
const LEVEL_KEYS = ['l1', 'l2', 'l3', 'memory'];
const LEVEL_SHAPES = ['circle', 'triangle', 'rectRot', 'rect'];
/* A level that moves less than this part of a loop's bytes would only stretch the axis. */
const LEAST_LEVEL_SHARE = 1e-3;

/** @typedef {{x: number, y: number, level: number, loop: Loop}} RooflinePoint */

/**
 * @param {Loop} loop
 * @returns {RooflinePoint[]}
 */
function rooflinePoints(loop) {
    const {row} = loop, y = row.predicted_flops_per_second;
    return LEVEL_KEYS.flatMap((key, level) => row[`${key}_bytes`] > LEAST_LEVEL_SHARE * Number(row.l1_bytes)
        ? [{x: row[`${key}_intensity`], y, level, loop}] : []);
}

/**
 * @param {RooflinePoint[]} points
 * @returns {Array<[string, number]>} The flat roofs, the highest first.
 */
function peaksFor(points) {
    const {flops} = report.loops.roofs;
    if (!points.some(point => point.loop.detail.is_single)) return [['peak', flops]];
    return [['single peak', 2 * flops], ['double peak', flops]];
}

/**
 * @param {RooflinePoint[]} points
 * @returns {{left: number, right: number, bottom: number, top: number}}
 */
function rooflineRange(points) {
    const peak = peaksFor(points)[0][1];
    const ridges = report.loops.roofs.levels.map(([, rate]) => peak / rate);
    const xs = [...points.map(point => point.x), ...ridges], ys = [...points.map(point => point.y), peak];
    return {left: Math.min(...xs) / 5, right: Math.max(...xs) * 4,
            bottom: Math.min(peak / 30, ...ys) / 3, top: Math.max(...ys) * 2};
}

/**
 * @param {Array<[number, number]>} ends
 * @param {string} ink
 * @param {object} [settings]
 * @returns {object} A line that the pointer and the legend ignore.
 */
function guideLine(ends, ink, settings = {}) {
    return {data: ends.map(([x, y]) => ({x, y})), showLine: true, borderColor: ink, borderWidth: 1.5,
            pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0, order: 1, ...settings};
}

/**
 * @param {RooflinePoint[]} points
 * @returns {object[]}
 */
function rooflineDatasets(points) {
    const {levels} = report.loops.roofs, peaks = peaksFor(points);
    const {left, right} = rooflineRange(points), top = peaks[0][1];
    const marks = levels.map(([name, rate], level) => ({
        label: `${name} ${scaled(rate, 'B/s')}`,
        data: points.filter(point => point.level === level),
        backgroundColor: seriesColour(level), borderColor: colour('card'), pointStyle: LEVEL_SHAPES[level],
        pointRadius: ({raw}) => 4.5 + 4 * Math.sqrt(raw?.loop.detail.share ?? 0), pointHoverRadius: 10,
    }));
    const loops = [...new Set(points.map(point => point.loop))];
    const ties = loops.map(loop => points.filter(point => point.loop === loop).map(({x, y}) => [x, y]));
    return [
        ...marks,
        ...levels.map(([, rate], level) => guideLine([[left, left * rate], [top / rate, top]], seriesColour(level))),
        ...peaks.map(([, peak]) => guideLine([[peak / levels[0][1], peak], [right, peak]], colour('ink'))),
        ...ties.map(tie => guideLine(tie, colour('faint'), {borderWidth: 1, borderDash: [2, 3]})),
    ];
}

/**
 * Names each loop beside its rightmost mark, unless a hotter loop's name is there.
 * @param {any} plot
 * @param {RooflinePoint[]} points
 */
function drawRooflineLabels({ctx, scales: {x, y}, chartArea}, points) {
    for (const [name, peak] of peaksFor(points)) {
        drawLabel(ctx, `${name} ${scaled(peak, 'flop/s')}`, chartArea.right - 4,
                  y.getPixelForValue(peak) - 9, colour('ink'), 'right');
    }
    const taken = [];
    for (const loop of new Set(points.map(point => point.loop))) {
        const name = word(loop.detail.place).slice(0, 28), width = 7 * name.length;
        const last = Math.max(...points.filter(point => point.loop === loop).map(point => point.x));
        const at = {left: Math.min(x.getPixelForValue(last) + 13, chartArea.right - width), width,
                    y: y.getPixelForValue(loop.row.predicted_flops_per_second)};
        if (at.left < x.getPixelForValue(last) + 13) at.y += 16;
        if (taken.some(other => Math.abs(other.y - at.y) < 13 && at.left < other.left + other.width &&
                                other.left < at.left + width)) continue;
        taken.push(at);
        drawLabel(ctx, name, at.left, at.y, colour('ink'));
    }
}

/**
 * @param {RooflinePoint} point
 * @returns {string[]}
 */
function rooflineHint({x, y, level, loop}) {
    const [name] = report.loops.roofs.levels[level];
    return [`${word(loop.detail.place)}: ${percent(loop.detail.share)} of predicted time`,
            `${real(x)} flops per ${name} byte, ${scaled(y, 'flop/s')}`];
}

/**
 * @param {RooflinePoint[]} points
 * @returns {object}
 */
function rooflineChart(points) {
    const {left, right, bottom, top} = rooflineRange(points);
    const choose = (_, [hit]) => hit?.element.$context.raw.loop && goToLoop(hit.element.$context.raw.loop.row.id);
    return {
        type: 'scatter',
        data: {datasets: rooflineDatasets(points)},
        plugins: [{id: 'labels', afterDatasetsDraw: plot => drawRooflineLabels(plot, points)}],
        options: {
            onClick: choose,
            scales: {
                x: powerAxis('flops per byte', value => tickForm(real(value)), 10, left, right),
                y: powerAxis('predicted flop/s', value => tickForm(scaled(value)), 10, bottom, top),
            },
            plugins: {
                legend: {onClick: null, labels: {usePointStyle: true, filter: item => item.text}},
                tooltip: {filter: item => item.raw.loop, callbacks: {label: item => rooflineHint(item.raw)}},
            },
        },
    };
}

/** @returns {HTMLElement} */
function rooflineCard() {
    const roofs = report.loops?.roofs;
    const loops = hotLoops().filter(({row}) => row.predicted_flops_per_second).slice(0, MOST_ROOFLINE_LOOPS);
    const points = loops.flatMap(rooflinePoints);
    const title = points.length ? `Roofline for ${several(Number(roofs.threads.toFixed(1)), 'thread')}` : 'Roofline';
    const body = points.length ? [
        chart('The roofline. The table of loops has the same figures.', () => rooflineChart(points)),
        make('p.remark', 'A loop has a mark for each level, to be compared with the roof of that colour.'),
        !loops[0].row.traffic && absence('cache', 'the levels beyond L1'),
    ] : make('p.absent', roofs ? 'No hot loop has both flops and memory accesses.' : 'It needs predicted times.');
    return withAttributes(make(points.length ? 'div.card' : 'div.card.empty',
        heading('h3', title, points.length ? loopMarks() : ''), body), {id: 'roofline'});
}
