const compareNames = new Intl.Collator("en", { numeric: true }).compare;

// Buttons that choose an order. Each order has a title and the `value` of an item, which is a number, a name or null.
// Choosing an order again turns it round.
class Sorter {
  constructor(orders, onchange) {
    this.orders = orders;
    this.buttons = orders.map(({ title }, position) => {
      const choose = () => {
        this.choose(position);
        onchange();
      };
      return button(title, choose, { className: "order", ariaPressed: "false" });
    });
  }

  choose(position) {
    this.isFalling = position === this.position ? !this.isFalling : Boolean(this.orders[position].startsFalling);
    this.position = position;
    for (const [at, node] of this.buttons.entries()) {
      node.ariaPressed = String(at === position);
      node.classList.toggle("falling", at === position && this.isFalling);
    }
  }

  // Items with no value come last in both directions.
  sorted(items) {
    const { value } = this.orders[this.position];
    const sign = this.isFalling ? -1 : 1;
    return [...items].sort((first, second) => {
      const [a, b] = [value(first), value(second)];
      if (a === null || b === null) return (a === null) - (b === null);
      return sign * (typeof a === "string" ? compareNames(a, b) : a - b);
    });
  }
}
