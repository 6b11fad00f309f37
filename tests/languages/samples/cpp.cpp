#include "shop/rates.h"

namespace shop {
namespace {

const char* const kHelp = R"help(usage: rates { "file" )help";

int percent(int amount) { return amount / 100; }

}  // namespace

Rates::Rates(std::string path) try : path_{path}, table_{{1, 2}, {3, 4}} {
  load();
} catch (const std::exception& error) {
  throw Unreadable("cannot read the rates");
}

Rates::~Rates() {}

void Rates::load() {
  Reader reader(path_);
  auto spare = std::make_unique<Reader>(kHelp);
  auto each = [&](int rate) { table_.push_back(percent(rate)); };
  each(reader.next() + spare->skip());
}

int Rates::added(int amount) const { return detail::rounded(std::max(amount, 0)); }

std::ostream& operator<<(std::ostream& out, const Rates& rates) { return out; }

auto twice = [](int amount) { return 2 * amount; };

}  // namespace shop

int shop::Rates::Table::size() { return 0; }

extern "C" {
int shop_version(void) { return 3; }
}

template <>
struct std::hash<shop::Rates> {
  size_t operator()(const shop::Rates&) const noexcept { return 1; }
};
