#ifndef SHOP_CART_H
#define SHOP_CART_H

#include <memory>
#include "shop/basket.h"

#define SHOP_ROUND(amount) rounded(amount, 2)

SHOP_BEGIN_NAMESPACE

class SHOP_API Priced {
 public:
  virtual ~Priced() = default;
  virtual int price() const = 0;
};

/** What a customer buys. */
template <class Item, typename std::enable_if<(sizeof(Item) > 1), int>::type = 0>
class SHOP_API Cart SHOP_FINAL : public Priced, private detail::Basket<Item> {
  SHOP_OBJECT

 public:
  SHOP_CONSTEXPR explicit Cart(int size = {}) SHOP_NOEXCEPT : size_{size}, rates_(nullptr) {}
  ~Cart() override { clear(); }

  SHOP_NODISCARD SHOP_INLINE(1) int price() const override {
    SHOP_TRY {
      return rates_->added(net());
    }
    SHOP_CATCH(...) { return weight(); }
  }

  int net() const;
  void clear();

  Item& operator[](int at) { return items_[at]; }
  bool operator<(const Cart& other) const { return size_ < other.size_; }
  void operator()(int times) {}
  explicit operator bool() const { return size_ > 0; }
  friend bool operator==(const Cart& a, const Cart& b) { return a.size_ == b.size_; }

  struct Line {
    auto total() const -> decltype(Item{}.cost) { return Item{}.cost; }
  };

 private:
  int size_ SHOP_GUARDED_BY(lock){0};
  std::unique_ptr<Rates> rates_;
  Item items_[8];
};

template <class Item, int N>
int Cart<Item, N>::net() const {
  return SHOP_ROUND(size_ * 1'000);
}

SHOP_END_NAMESPACE

#endif
