/** Small git repositories with bugs, and the reports of those bugs. */

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const SHOP = {
  "shop/__init__.py": "",
  "shop/cart.py": `from shop.prices import average_price


class Cart:
    def __init__(self):
        self.items = []

    def summary(self):
        count = len(self.items)
        return f"{count} items, {average_price(self.items)} each"
`,
  "shop/prices.py": `"""Prices."""


def average_price(items):
    total = sum(item.price for item in items)
    count = len(items)
    return total / count
`,
  "shop/shipping.py": `def check_postcode(postcode):
    if not postcode.isdigit():
        raise ValueError("postcode must hold only digits")


def weigh_parcel(parcel):
    if parcel.grams > 30000:
        raise ValueError("parcel is too heavy for the courier")
`,
  "tests/test_prices.py": `from shop.prices import average_price


def test_average_of_nothing():
    assert average_price([]) == 0
`,
  "report.txt": "Shipping to Canada fails\nValueError: postcode must hold only digits\n",
};

/** For SHOP: tests that fail for two causes, and a script that counts its runs. */
export const FAILING = {
  "tests/test_orders.py": `from shop.cart import Cart
from shop.shipping import check_postcode


def test_empty_cart():
    assert Cart().summary()


def test_canada():
    check_postcode("K1A0B1")
`,
  "repro.py": `from shop.shipping import weigh_parcel

open("runs.txt", "a").write("ran")
`,
};

/** For SHOP: its front end. */
export const FRONT_END = {
  "web/basket/totals.ts": `export function applyVoucher(total: number, voucher: number): number {
  if (voucher > total) throw new RangeError("a voucher cannot exceed the basket");
  return total - voucher;
}
`,
  "web/pages/checkout.html": "<form>\n  <p>Gift wrapping is unavailable on Sundays</p>\n</form>\n",
};

export const MAILER = {
  "mailer.py": `def send_newsletter(subscribers):
    raise TimeoutError("the relay did not answer")
`,
};

const sender = (kind: string) => `def send_${kind}(relay, subscribers):
    for subscriber in subscribers:
        if not relay.deliver_envelope(subscriber.mailbox_address):
            raise TimeoutError("the relay did not answer")
`;

/** What MAILER was a commit earlier: none of these files is left. */
export const OLD_MAILER = {
  "old/sending.py": ["digest", "reminder"].map(sender).join("\n\n"),
  "old/lists.py": Array.from({ length: 9 }, (_, n) => `def list_${n}():\n    return ${n}\n`).join(
    "",
  ),
  "tests/test_sending.py": `from old.sending import send_digest


def test_nobody():
    send_digest(None, [])
`,
};

export const EMPTY_CART = `average_price() <b>fails</b> with *no* items

Traceback (most recent call last):
  File "/srv/app/shop/cart.py", line 10, in summary
    return f"{count} items, {average_price(self.items)} each"
  File "/srv/app/shop/prices.py", line 7, in average_price
    return total / count
ZeroDivisionError: division by zero
`;

export function git(root: string, ...args: string[]): string {
  const env = { ...process.env, GIT_CONFIG_GLOBAL: "/dev/null" };
  const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], {
    cwd: root,
    env,
    stdio: "pipe",
    encoding: "utf8",
  });
}

/** Each of `commits` holds all of that commit's files. */
export function createRepository(root: string, ...commits: Record<string, string>[]): string {
  mkdirSync(root, { recursive: true });
  git(root, "init");
  for (const files of commits) {
    git(root, "rm", "-r", "--ignore-unmatch", ".");
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    git(root, "add", ".");
    git(root, "commit", "-m", "Start");
  }
  return root;
}
