// Shortens long names, and keeps the places where one differs from the others.

// How many letters are kept after each such place. The first reach at which the name fits is used.
const REACHES = [48, 36, 28, 22, 17, 13, 10, 8, 6, 4, 3, 2, 1];

function commonLength(a, b) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

// `stretches` are pairs of a start and an end, in the order of their starts.
function keptOnly(name, stretches) {
  let [text, done] = ["", 0];
  for (const [start, end] of stretches) {
    // An ellipsis takes as much room as the one or two letters that it would stand for.
    text += start > done + 2 ? `…${name.slice(start, end)}` : name.slice(done, Math.max(done, end));
    done = Math.max(done, end);
  }
  return text + (done < name.length ? "…" : "");
}

class Names {
  constructor(names) {
    this.names = names;
    this.known = new Map();
  }

  // The positions at which some other name first differs from this one.
  forks(name) {
    if (!this.known.has(name)) {
      const positions = new Set(this.names.filter((other) => other !== name).map((other) => commonLength(name, other)));
      this.known.set(
        name,
        [...positions].sort((a, b) => a - b),
      );
    }
    return this.known.get(name);
  }

  shortened(name, fits) {
    if (fits(name)) return name;
    let text = name;
    // If there is no room for every fork, the first ones go: the last one parts the names that are most alike.
    for (let forks = this.forks(name); ; forks = forks.slice(Math.ceil(forks.length / 2))) {
      for (const reach of REACHES) {
        const around = forks.map((fork) => [Math.max(0, fork - Math.ceil(reach / 2)), fork + reach]);
        text = keptOnly(name, [[0, 2 * reach], ...around]);
        if (fits(text)) return text;
      }
      if (forks.length <= 1) return text;
    }
  }
}
