/* The behaviour of report.html; page.h lists the attributes that it acts on. The figures are
 * complete without it. files.c includes this as C, which joins the lines: end each statement with a
 * semicolon, and use neither regular expressions nor template strings. */
EMBED(() => {
    "use strict";
    const all = (selector) => [...document.querySelectorAll(selector)];
    const one = (selector) => document.querySelector(selector);
    const tip = one("#tip");
    const chosen = {s: null, m: null};

    function bytesOf(base64) {
        const text = atob(base64), bytes = new Uint8Array(text.length);
        for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
        return bytes;
    }

    function once(make) {
        const made = new Map();
        return (key) => {
            if (!made.has(key)) made.set(key, make(key));
            return made.get(key);
        };
    }

    /* The shades of a map, from its PNG as png.c writes it. A canvas would give colours, which
     * some browsers also perturb. */
    const shadesOf = once(async (role) => {
        const image = one(one("[data-map=" + role + "] use").href.baseVal);
        const png = bytesOf(image.href.baseVal.split(",")[1]), view = new DataView(png.buffer);
        const width = view.getUint32(16), height = view.getUint32(20), IDAT = 0x49444154;
        let chunk = 8;
        while (view.getUint32(chunk + 4) !== IDAT) chunk += 12 + view.getUint32(chunk);
        const packed = new Blob([png.subarray(chunk + 8, chunk + 8 + view.getUint32(chunk))]);
        const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
        const rows = new Uint8Array(await new Response(stream).arrayBuffer());
        for (let start = 0; start < rows.length; start += width + 1)
            if (rows[start])
                for (let i = start + 1; i <= start + width; i++) rows[i] += rows[i - width - 1];
        const at = (x, y) => x >= 0 && x < width && y >= 0 && y < height
            ? rows[y * (width + 1) + x + 1] : 0;
        return {width, height, at};
    });

    const numbersOf = once((base64) => new Float64Array(bytesOf(base64).buffer));

    function nearestOnAxis(values, dot) {
        for (let away = 0; away < values.length; away++)
            for (const value of [values[dot + away], values[dot - away]])
                if (Number.isFinite(value)) return value;
    }

    function nearestPoint(points, x, y) {
        let best = 0, least = Infinity;
        for (let i = 0; i < points.length; i += 4) {
            const distance = (points[i] - x) ** 2 + (points[i + 1] - y) ** 2;
            if (distance < least) [best, least] = [i, distance];
        }
        return [points[best + 2], points[best + 3]];
    }

    function positionAt(x, y) {
        for (const {dataset: panel} of one("#panels").children) {
            const [left, top, width, height] = panel.box.split(",").map(Number);
            if (x < left || x >= left + width || y < top || y >= top + height) continue;
            /* On a grid, the search starts from the centre of the cell. */
            const cell = panel.cell.split(",").map(Number), rough = "rough" in panel;
            const [u, v] = [x - left, y - top].map((dot, axis) =>
                cell[axis] > 1 ? (Math.floor(dot / cell[axis]) + 0.5) * cell[axis] : dot);
            const place = panel.points ? nearestPoint(numbersOf(panel.points), left + u, top + v)
                : [nearestOnAxis(numbersOf(panel.x), Math.floor(u)),
                   nearestOnAxis(numbersOf(panel.y), Math.floor(v))];
            const sign = rough ? " ≈ " : " = ";
            const [across, down] = rough ? place.map((value) => +value.toPrecision(5)) : place;
            return (panel.title && panel.title + "\n") + "x" + sign + across + ", y" + sign + down;
        }
    }

    /* The segment under the pointer, as text, and what to say about the pixel. */
    async function pixelAt(map, event) {
        const inverse = map.firstElementChild.getScreenCTM().inverse();
        const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(inverse);
        const x = Math.floor(point.x), y = Math.floor(point.y);
        const shade = (await shadesOf("segments")).at(x, y);
        if (!shade) return {};
        if (!one("nav [data-s='" + shade + "']")) return {text: "Background\n" + positionAt(x, y)};
        let text = "Segment " + shade;
        if (one("[data-map=confidence]"))
            text += ", confidence " + Math.max((await shadesOf("confidence")).at(x, y) - 2, 0) + "%";
        return {segment: String(shade), text: text + "\n" + positionAt(x, y)};
    }

    let latest;
    async function point(event) {
        latest = event;
        const map = event.target.closest("[data-map]");
        const text = map ? (await pixelAt(map, event)).text
                         : event.target.closest("[data-tip]")?.dataset.tip;
        if (latest !== event) return;
        tip.hidden = !text;
        tip.textContent = text || "";
        tip.style.left = tip.style.top = 0;
        const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
        const above = event.clientY - tip.offsetHeight - 14;
        tip.style.left = Math.max(Math.min(event.clientX + 12, room), 0) + "px";
        tip.style.top = (above > 0 ? above : event.clientY + 22) + "px";
    }

    /* An image that hides all of the large map but one segment. */
    const veilOf = once(async (segment) => {
        const shades = await shadesOf("segments"), canvas = document.createElement("canvas");
        const step = Math.ceil(Math.max(shades.width, shades.height) / 1500);
        const width = canvas.width = Math.ceil(shades.width / step);
        const height = canvas.height = Math.ceil(shades.height / step);
        const image = new ImageData(width, height), dots = new Uint32Array(image.data.buffer);
        for (let y = 0; y < height; y++)
            for (let x = 0; x < width; x++)
                dots[y * width + x] = shades.at(x * step, y * step) === +segment ? 0 : 0xffffffff;
        canvas.getContext("2d").putImageData(image, 0, 0);
        return {href: canvas.toDataURL(), width: width * step, height: height * step};
    });

    function cover(holder, tag, attributes) {
        const veil = document.createElementNS(holder.namespaceURI, tag);
        const transform = holder.firstElementChild.getAttribute("transform");
        for (const [name, value] of Object.entries({...attributes, transform, class: "veil"}))
            veil.setAttribute(name, value);
        holder.append(veil);
    }

    async function veilImages() {
        const segment = chosen.s, maps = all("[data-map]");
        const large = segment && maps.length > 0 && await veilOf(segment);
        if (segment !== chosen.s) return;
        all(".veil").forEach((veil) => veil.remove());
        if (!large) return;
        maps.forEach((map) => cover(map, "image", large));
        /* A marker's image stays whole: it is there to be compared with the rest of the tissue. */
        for (const holder of all("[data-veils]"))
            if (!holder.closest("[data-s]"))
                cover(holder, "use", {href: "#p" + (+holder.dataset.veils + +segment - 1)});
    }

    /* While a factor is chosen, the samples take the colour of their score on it. */
    function colourSamples() {
        const keys = one("#scores");
        if (!keys) return;
        const key = keys.querySelector("[data-factor='" + chosen.m + "']");
        const ramp = keys.dataset.ramp.split(",");
        for (const each of keys.children) each.style.display = each === key ? "" : "none";
        one("[id='samples.svg'] .tiles").lastElementChild.style.display = key ? "none" : "";
        all(".dots circle").forEach((dot, i) => {
            dot.style.fill = key ? ramp[key.dataset.levels.charCodeAt(i) - keys.dataset.first] : "";
        });
    }

    function choose(wanted) {
        const again = Object.keys(wanted).every((kind) => chosen[kind] === wanted[kind]);
        for (const kind in wanted) chosen[kind] = again ? null : wanted[kind];
        for (const element of all("[data-s], [data-m]")) {
            const differs = (kind) =>
                Boolean(chosen[kind] && element.dataset[kind] && element.dataset[kind] !== chosen[kind]);
            const faded = differs("s") || differs("m");
            element.classList.toggle("faded", faded);
            if (element.matches("button"))
                element.ariaPressed = !faded && Boolean(chosen[element.dataset.s ? "s" : "m"]);
        }
        colourSamples();
        veilImages();
    }

    async function click(event) {
        point(event);
        const map = event.target.closest("[data-map]"), wanted = {};
        for (const kind of ["s", "m"]) {
            const value = event.target.closest("[data-" + kind + "]")?.dataset[kind];
            if (value) wanted[kind] = value;
        }
        if (map) wanted.s = (await pixelAt(map, event)).segment || null;
        if (Object.keys(wanted).length > 0) choose(wanted);
    }

    function hideTip() {
        latest = null;
        tip.hidden = true;
    }

    function markWide() {
        for (const box of all(".scrolls"))
            box.parentElement.classList.toggle("wide", box.scrollWidth > box.clientWidth + 4);
    }

    markWide();
    addEventListener("resize", markWide);
    document.body.addEventListener("pointermove", point);
    document.body.addEventListener("mouseleave", hideTip);
    document.body.addEventListener("click", click);
    addEventListener("scroll", hideTip, true);
    addEventListener("keydown", (event) => event.key === "Escape" && choose({s: null, m: null}));
})
