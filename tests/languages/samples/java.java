package org.shop;

import static org.shop.rates.Rates.added;

import java.util.*;
import java.util.function.Function;
import org.shop.people.*;

/** What a customer is about to buy. */
public class Cart extends Basket implements Priced {
  static final int LIMIT = 100;
  private static final Map<String, Integer> FEES = new HashMap<>();
  private final List<Item> items = new ArrayList<>();
  private Customer customer;

  static final Comparator<Item> ORDER = new Comparator<Item>() {
    @Override
    public int compare(Item one, Item other) {
      return one.price() - other.price();
    }
  };

  private final Function<Item, String> label = item -> {
    return "№ " + item.name();
  };

  static {
    FEES.put("post", added(3));
  }

  public Cart() {
    this(new Customer());
  }

  public Cart(Customer customer) {
    super(LIMIT);
    this.customer = customer;
  }

  /** With the surcharge for heavy goods. */
  @Override
  public int total() {
    return total(0);
  }

  public int total(int discount, String... codes) {
    if (items.size() > LIMIT) {
      throw new IllegalStateException("the cart is too full");
    }
    int weight = weight();
    return added(weight - customer().voucher() - discount);
  }

  Customer customer() {
    return customer;
  }

  void later(Queue<Runnable> queue) {
    class Reminder {
      void send() {}
    }
    queue.add(new Runnable() {
      public void run() {
        items.sort(ORDER);
      }
    });
    items.forEach(Item::describe);
  }

  void run() {
    label.apply(new Item("tea", LIMIT));
  }

  record Item(String name, int price) {
    Item {
      Objects.requireNonNull(name);
    }

    String describe() {
      return name + " at " + LIMIT;
    }
  }

  enum State {
    OPEN {
      @Override
      State next() {
        return PAID;
      }
    },
    PAID;

    State next() {
      return this;
    }
  }

  @interface Audited {
    String by() default "nobody";
  }
}

interface Priced {
  int total();

  default boolean isFree() {
    return total() == 0;
  }
}
