// orders SECONDS: passes random orders through the libraries for that much CPU time.
#include "orders.h"

#include <algorithm>
#include <ctime>
#include <iostream>
#include <random>

static Order random_order(std::mt19937 &random)
{
    auto up_to = [&](int most) { return std::uniform_int_distribution<>(1, most)(random); };
    Order order;
    order.customer = "customer number " + std::to_string(up_to(200));
    order.note = up_to(4) == 1 ? "leave it at the door, and do not ring the bell"
                               : "a gift, so please deliver by 2030-1-" + std::to_string(up_to(31));
    for (int left = up_to(8); left > 0; left--) {
        order.items["article " + std::to_string(up_to(300))] += up_to(5);
        order.payments.push_back(up_to(10000) / 100.0);
    }
    return order;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    std::mt19937 random(1);
    std::map<std::string, Figure> summary;
    while (std::clock() < std::atof(argv[1]) * CLOCKS_PER_SEC) {
        Orders orders(500);
        std::generate(orders.begin(), orders.end(), [&] { return random_order(random); });
        summary = summarise(with_delivery_dates(through_json_and_cbor(orders)));
    }
    for (const auto &[name, figure] : summary) {
        std::cout << name << ": ";
        std::visit([](const auto &value) { std::cout << value << '\n'; }, figure);
    }
}
