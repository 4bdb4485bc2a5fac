/* Builds elements. Text only ever becomes a text node or an attribute's value, never markup. */

/** @typedef {Node | string | null | undefined | false} Child  Those without a value are skipped. */

/**
 * @param {string} selector  A tag, with any classes after dots: "td.number".
 * @param {...(Child | Child[])} children
 * @returns {HTMLElement}
 */
function make(selector, ...children) {
    const [tag, ...classes] = selector.split('.');
    const element = document.createElement(tag);
    element.classList.add(...classes);
    for (const child of children.flat()) {
        if (child) element.append(child);
    }
    return element;
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, string | number | boolean>} attributes
 * @returns {HTMLElement}
 */
function withAttributes(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
    return element;
}

/**
 * @param {Child | Child[]} label
 * @param {() => void} act
 * @returns {HTMLButtonElement}
 */
function button(label, act) {
    const element = /** @type {HTMLButtonElement} */ (make('button', label));
    element.addEventListener('click', act);
    return element;
}

/**
 * Shades the left part of an element's background.
 * @param {HTMLElement} element
 * @param {?number} share
 * @returns {HTMLElement}
 */
function withBar(element, share) {
    element.classList.add('bar');
    element.style.setProperty('--share', `${100 * Math.min(share ?? 0, 1)}%`);
    return element;
}

/**
 * @param {string} tag
 * @param {string} title
 * @param {string} [marks]  As in the text report: " [estimate, slice]".
 * @returns {HTMLElement}
 */
function heading(tag, title, marks = '') {
    const names = marks.match(/\w[\w ]*/g) ?? [];
    return make(
        tag,
        title,
        names.flatMap(name => [' ', make('span.mark', name)]),
    );
}

/**
 * @param {Array<[string, Child]>} entries  Those without a value are left out.
 * @returns {HTMLElement}
 */
function definitions(entries) {
    return make(
        'dl',
        entries
            .filter(([, value]) => value)
            .map(([term, value]) => make('div', make('dt', term), make('dd', value))),
    );
}

/**
 * A part that is built when it is first opened.
 * @param {string} title
 * @param {() => Child | Child[]} build
 * @param {string} [marks]
 * @returns {HTMLElement}
 */
function folded(title, build, marks) {
    const details = make('details', heading('summary', title, marks));
    details.addEventListener('toggle', () => details.append(make('div', build())), {once: true});
    return details;
}

/**
 * Says how to get an analysis that the profile lacks.
 * @param {string} analysis  Its option, without the dashes.
 * @param {string} what  That it would show.
 * @returns {?HTMLElement} Null if the analysis is there.
 */
function absence(analysis, what) {
    const {state} = report.analyses[analysis];
    if (state === 'present') return null;
    if (state === 'filtered') {
        return make(
            'p.absent',
            make('code', `--${analysis}`),
            ' did not run in the processes that the filters choose.',
        );
    }
    return make(
        'p.absent',
        `For ${what}, give `,
        make('code', `--${analysis}`),
        ' to ',
        make('code', 'sonde run'),
        '.',
    );
}
