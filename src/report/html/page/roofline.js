/* The roofline: each hot loop's predicted flop rate, against its flops for each byte of each level.
 * The marks of one loop lie on one horizontal line. */

const MOST_ROOFLINE_LOOPS = 8;
const LEVEL_KEYS = ['l1', 'l2', 'l3', 'memory'];
const LEVEL_SHAPES = ['circle', 'triangle', 'rectRot', 'rect', 'rectRounded'];
/* For a loop that accesses no memory, and so lies at the right edge. */
const NO_LEVEL = LEVEL_KEYS.length;
/* A level that moves less than this part of a loop's bytes would only stretch the axis. */
const LEAST_LEVEL_SHARE = 1e-3;
/* So would a loop with a stray flop. */
const LEAST_FLOPS_PER_INSTRUCTION = 0.01;
const LEAST_ROOFLINE_SHARE = 0.005;
const LONGEST_LABEL = 20;

/** @typedef {{x: number, y: number, level: number, loop: Loop}} RooflinePoint */

/**
 * @param {Loop} loop
 * @returns {RooflinePoint[]}
 */
function rooflinePoints(loop) {
    const {row} = loop,
        y = row.predicted_flops_per_second;
    if (!row.l1_bytes) return [{x: Infinity, y, level: NO_LEVEL, loop}];
    const moves = key => row[`${key}_bytes`] > LEAST_LEVEL_SHARE * Number(row.l1_bytes);
    return LEVEL_KEYS.flatMap((key, level) =>
        moves(key) ? [{x: row[`${key}_intensity`], y, level, loop}] : [],
    );
}

/**
 * @param {RooflinePoint[]} points
 * @returns {Array<[string, number]>} The flat roofs, the highest first.
 */
function peaksFor(points) {
    const {flops} = report.loops.roofs;
    if (!points.some(point => point.loop.detail.is_single)) return [['peak', flops]];
    return [
        ['single peak', 2 * flops],
        ['double peak', flops],
    ];
}

/**
 * @param {RooflinePoint[]} points
 * @returns {{left: number, right: number, bottom: number, top: number}}
 */
function rooflineRange(points) {
    const peak = peaksFor(points)[0][1];
    const ridges = report.loops.roofs.levels.map(([, rate]) => peak / rate);
    const xs = [...points.map(point => point.x).filter(Number.isFinite), ...ridges];
    const ys = [...points.map(point => point.y), peak];
    return {
        left: Math.min(...xs) / 5,
        right: Math.max(...xs) * 3,
        bottom: Math.min(peak / 30, ...ys) / 3,
        top: Math.max(...ys) * 2,
    };
}

/**
 * @param {number[][]} ends  Pairs of x and y.
 * @param {string} ink
 * @param {object} [settings]
 * @returns {object} A line that the pointer and the legend ignore.
 */
function guideLine(ends, ink, settings = {}) {
    return {
        data: ends.map(([x, y]) => ({x, y})),
        showLine: true,
        borderColor: ink,
        borderWidth: 1.5,
        pointRadius: 0,
        pointHitRadius: 0,
        pointHoverRadius: 0,
        order: 1,
        ...settings,
    };
}

/**
 * @param {RooflinePoint[]} points
 * @returns {object[]}
 */
function rooflineDatasets(points) {
    const {levels} = report.loops.roofs,
        peaks = peaksFor(points);
    const {left, right} = rooflineRange(points),
        top = peaks[0][1];
    const inkOf = level => (level === NO_LEVEL ? colour('ink') : seriesColour(level));
    const names = [
        ...levels.map(([name, rate]) => `${name} ${scaled(rate, 'B/s')}`),
        'no accesses',
    ];
    const marks = names
        .map((label, level) => ({
            label,
            data: points
                .filter(point => point.level === level)
                .map(point => ({...point, x: Math.min(point.x, right)})),
            /* Translucent, since two levels often move the same bytes. */
            backgroundColor: `${inkOf(level)}40`,
            borderColor: inkOf(level),
            borderWidth: 1.5,
            pointStyle: LEVEL_SHAPES[level],
            pointRadius: ({raw}) => 4.5 + 3 * Math.sqrt(raw?.loop.detail.share ?? 0),
            pointHoverRadius: 10,
            clip: 10,
        }))
        .filter((dataset, level) => level !== NO_LEVEL || dataset.data.length);
    const loops = [...new Set(points.map(point => point.loop))];
    const ties = loops.map(loop => rooflinePoints(loop).map(({x, y}) => [Math.min(x, right), y]));
    return [
        ...marks,
        ...levels.map(([, rate], level) =>
            guideLine(
                [
                    [left, left * rate],
                    [top / rate, top],
                ],
                seriesColour(level),
            ),
        ),
        ...peaks.map(([name, peak], index) =>
            guideLine(
                [
                    [peak / levels[0][1], peak],
                    [right, peak],
                ],
                colour(index ? 'faint' : 'ink'),
                {label: `${name} ${scaled(peak, 'flop/s')}`, pointStyle: 'line'},
            ),
        ),
        ...ties.map(tie => guideLine(tie, colour('faint'), {borderWidth: 1, borderDash: [2, 3]})),
    ];
}

/**
 * Names each loop beside its rightmost mark, or lower down if a hotter loop's name is there.
 * @param {any} plot
 * @param {RooflinePoint[]} points
 */
function drawRooflineLabels({ctx, scales: {x, y}, chartArea}, points) {
    const gap = 12,
        lineHeight = 14;
    const taken = peaksFor(points).map(([, peak]) => ({
        ...chartArea,
        y: y.getPixelForValue(peak) - 4,
    }));
    const collides = at =>
        taken.some(
            other =>
                Math.abs(other.y - at.y) < lineHeight &&
                at.left < other.right &&
                other.left < at.right,
        );
    for (const loop of new Set(points.map(point => point.loop))) {
        const place = loop.row.file ? loopPlace(loop.row) : loop.row.function;
        const name = `#${loop.row.id} ${shortened(place, LONGEST_LABEL)}`;
        const last = x.getPixelForValue(
            Math.min(x.max, Math.max(...rooflinePoints(loop).map(point => point.x))),
        );
        const width = ctx.measureText(name).width,
            left = Math.min(last + gap, chartArea.right - width);
        const at = {
            left,
            right: left + width,
            y: y.getPixelForValue(loop.row.predicted_flops_per_second),
        };
        if (left < last + gap) at.y += lineHeight;
        while (collides(at)) at.y += 2;
        taken.push(at);
        drawLabel(ctx, name, at.left, at.y, colour('ink'));
    }
}

/**
 * @param {number} threads  That ran at once, on average.
 * @returns {string}
 */
function threadCount(threads) {
    return several(Number(Math.max(threads, 1).toFixed(1)), 'thread');
}

/**
 * @param {RooflinePoint} point
 * @returns {string[]}
 */
function rooflineHint({x, y, level, loop}) {
    const intensity =
        level === NO_LEVEL
            ? 'no accesses'
            : `${real(x)} flops per ${report.loops.roofs.levels[level][0]} byte`;
    return [
        `${word(loop.detail.place)}: ${percent(loop.detail.share)} of predicted time`,
        `${intensity}, ${scaled(y, 'flop/s')} on ${threadCount(loop.row.threads)}`,
    ];
}

/**
 * @param {RooflinePoint[]} points
 * @returns {object}
 */
function rooflineChart(points) {
    const {left, right, bottom, top} = rooflineRange(points);
    const choose = (_, [hit]) =>
        hit?.element.$context.raw.loop && goToLoop(hit.element.$context.raw.loop.row.id);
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
                tooltip: {
                    filter: item => item.raw.loop,
                    callbacks: {label: item => rooflineHint(item.raw)},
                },
            },
        },
    };
}

/**
 * @param {Loop} loop
 * @returns {boolean}
 */
function isOnRoofline({row, detail}) {
    return (
        row.predicted_flops_per_second > 0 &&
        detail.share >= LEAST_ROOFLINE_SHARE &&
        shareOf(row.flops, row.instructions) >= LEAST_FLOPS_PER_INSTRUCTION
    );
}

/** @returns {HTMLElement} */
function rooflineCard() {
    const roofs = report.loops?.roofs;
    const loops = detailedLoops.filter(isOnRoofline).slice(0, MOST_ROOFLINE_LOOPS);
    const points = loops.flatMap(rooflinePoints);
    const title = points.length ? `Roofline for ${threadCount(roofs.threads)}` : 'Roofline';
    const body = points.length
        ? [
              chart('The roofline. The table of loops has the same figures.', () =>
                  rooflineChart(points),
              ),
              make(
                  'p.remark',
                  'A loop has a mark for each level, to be compared with the roof of that colour.',
              ),
              !loops[0].row.traffic && absence('cache', 'the levels beyond L1'),
          ]
        : make(
              'p.absent',
              roofs ? 'No hot loop does floating-point work.' : 'It needs predicted times.',
          );
    return withAttributes(
        make(
            points.length ? 'div.card' : 'div.card.empty',
            heading('h3', title, points.length ? loopMarks() : ''),
            body,
        ),
        {id: 'roofline'},
    );
}
