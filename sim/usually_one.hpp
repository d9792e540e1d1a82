#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

namespace tenantsim {

/// A list that grows at its end, and keeps a single item in itself. A loop over many such lists then reads memory in
/// order.
template <class Item>
class UsuallyOne {
 public:
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item* begin() { return size_ > 1 ? several_->data() : &only_; }
  Item* end() { return begin() + size_; }
  const Item* begin() const { return size_ > 1 ? several_->data() : &only_; }
  const Item* end() const { return begin() + size_; }
  const Item& operator[](std::size_t index) const { return begin()[index]; }
  const Item& at(std::size_t index) const {
    if (index >= size_) throw std::out_of_range("there is no such item");
    return begin()[index];
  }
  const Item& front() const { return *begin(); }
  const Item& back() const { return begin()[size_ - 1]; }

  Item& push_back(Item item) {
    if (size_++ == 0) return only_ = std::move(item);
    if (!several_) (several_ = std::make_unique<std::vector<Item>>())->push_back(std::move(only_));
    return several_->emplace_back(std::move(item));
  }

 private:
  std::size_t size_ = 0;
  std::unique_ptr<std::vector<Item>> several_;
  Item only_;
};

}  // namespace tenantsim
