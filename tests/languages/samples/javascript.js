import Basket, { added as withTax } from './rates';
const people = require('./people');

const LIMIT = 100;

/** What a customer is about to buy. */
export class Cart extends Basket {
  #items = [];

  constructor() {
    super();
    this.customer = new people.Customer();
  }

  get size() {
    return this.#items.length;
  }

  total(discount, { floor = 0 }) {
    const net = () => this.#net() - discount;
    if (net() > LIMIT) {
      throw new Error(`over the limit of ${LIMIT}`);
    }
    return Math.max(withTax(net()), floor);
  }

  #net() {
    return this.weight() - this.customer.voucher();
  }

  onClear = () => {
    this.#items = [];
  };
}

export const Summary = memo(
  forwardRef(({ cart }, ref) => {
    return <Line ref={ref} label="Total">{cart.total()}</Line>;
  }),
);

function Line(props) {
  return <p>{props.children}</p>;
}

const formats = {
  plain(amount) {
    return String(amount);
  },
  euro: { short: (amount) => amount + ' €' },
};

(function (window) {
  function Till() {
    this.open();
  }

  Till.prototype.open = function () {
    return formats.plain(0);
  };
})(window);

app.get('/cart.json', (request, response) => {
  response.send(new Cart());
});
