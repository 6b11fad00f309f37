import { Rates } from '@shop/rates';

export interface Priced {
  price(): number;
}

export type Amount = number | string;

enum Unit {
  Piece,
  Gram = 2,
}

export function parse(text: string): number;
export function parse(text: string, unit: Unit): number;
export function parse(text: string, unit?: Unit): number {
  return <number>Number(text);
}

@Injectable()
export abstract class Order<T> implements Priced {
  private lines: T[] = [];

  constructor(private readonly rates: Rates) {}

  abstract label(): string;

  @Cached()
  price(): number {
    return this.rates.added(parse('1'));
  }
}

export namespace Orders {
  export async function load(): Promise<Order<string>> {
    return check(await fetch('/orders'));
  }

  const check = (order: any) => {
    return order as Order<string>;
  };
}

export default async function () {
  const order = await Orders.load();
  return order.price();
}
