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

  // The longest form that fits and keeps the given forks, or undefined if there is none.
  telling(name, fits, forks = this.forks(name)) {
    if (fits(name)) return name;
    const around = (reach) => forks.map((fork) => [Math.max(0, fork - Math.ceil(reach / 2)), fork + reach]);
    return REACHES.map((reach) => keptOnly(name, [[0, 2 * reach], ...around(reach)])).find(fits);
  }

  // If there is no room for every fork, the last one stays, since it parts the names that are most alike.
  shortened(name, fits) {
    return this.telling(name, fits) ?? this.telling(name, fits, this.forks(name).slice(-1)) ?? name;
  }
}
