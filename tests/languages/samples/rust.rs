//! A shop's cart.

use std::fmt::{self, Display};

use crate::people::{Basket, Customer as Buyer};
use shop_rates::prelude::*;

pub const LIMIT: u32 = 500;

/// Whatever can be bought.
pub trait Priced: Display {
    fn price(&self) -> u32;

    fn is_free(&self) -> bool {
        self.price() == 0
    }
}

#[derive(Debug, Clone)]
pub struct Cart<T> {
    items: Vec<T>,
    basket: Basket,
    buyer: Option<Box<Buyer>>,
}

pub enum Refusal {
    TooDear(u32),
    Empty,
}

pub type Outcome<T> = Result<T, Refusal>;

impl<T: Priced> Cart<T> {
    /// What the buyer pays, with tax.
    #[inline]
    pub fn total(&self, discount: u32, floor: u32) -> Outcome<u32> {
        let total = added(self.net()) - discount;
        if total > LIMIT {
            return Err(Refusal::TooDear(total));
        }
        check!(self.basket.weight() < 30, "a basket holds {} kilos", 30);
        Ok(total.max(floor))
    }

    fn net(&self) -> u32 {
        fn sum(prices: impl Iterator<Item = u32>) -> u32 {
            prices.sum()
        }
        let voucher = self.buyer.as_ref().unwrap().voucher();
        sum(self.items.iter().map(|item| item.price())) - voucher
    }
}

impl<'a, T> Display for &'a Cart<T> {
    fn fmt(&self, fmt: &mut fmt::Formatter) -> fmt::Result {
        write!(fmt, "{} items in the cart of a buyer", self.items.len())
    }
}

impl Iterator for Basket {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        None
    }
}

macro_rules! check {
    ($held:expr, $($said:tt)*) => {
        if !$held {
            $crate::cart::refuse(format!($($said)*))
        }
    };
}

cfg_receipts! {
    pub fn refuse(reason: String) {
        panic!("the cart was refused, because {reason} and nothing else")
    }
}

cfg_if::cfg_if! {
    if #[cfg(unix)] {
        fn printer() -> &'static str { "lp" }
    } else {
        fn printer() -> &'static str { "print" }
    }
}

#[cfg(not(test))]
fn today() -> u32 {
    clock::now()
}

#[cfg(test)]
fn today() -> u32 {
    1
}

mod clock {
    pub(super) fn now() -> u32 {
        20
    }
}

#[cfg(all(unix, test))]
mod tests {
    use super::*;

    fn empty() -> Cart<u32> {
        unimplemented!()
    }

    #[test]
    #[should_panic]
    fn totals() {
        assert_eq!(empty().total(0, 0), Ok(0));
    }

    #[tokio::test(start_paused = true)]
    async fn waits() {
        empty().net();
    }
}
