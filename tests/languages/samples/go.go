// Package shop sells things.
package shop

import (
	"errors"
	tax "example.org/shop/rates"
)

const Limit = 10

// Priced is whatever has a price.
type Priced interface {
	Price() (int, error)
}

type Cart[T any] struct {
	Basket
	items []T
	owner *Customer
}

// Total adds the prices up,
// with their tax.
func (c *Cart[T]) Total(discount, floor int) (int, error) {
	if len(c.items) > Limit {
		return 0, errors.New("the cart is too full")
	}
	round := func(amount int) int { return amount }
	return round(tax.Added(c.net())), nil
}

func (c Cart[T]) net() int {
	// The owner may have a voucher, which counts before any tax does.
	return c.Weight() - c.owner.Voucher()
}

var check = func(cart Priced) bool { return cart != nil }

var serveCommand = &Command{
	Run: func(arguments []string) {
		serve(arguments, `a raw { string that holds a brace`)
	},
}
