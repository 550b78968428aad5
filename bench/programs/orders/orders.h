// A shop's order book. Each function is in a shared library of its own.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

struct Order {
    std::string customer;
    std::string note;
    std::map<std::string, int> items;
    std::vector<double> payments;
};

using Orders = std::vector<Order>;
using Figure = std::variant<long, double, std::string>;

Orders through_json_and_cbor(const Orders &orders);
Orders with_delivery_dates(const Orders &orders);
std::map<std::string, Figure> summarise(const Orders &orders);
