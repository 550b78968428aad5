// Adds up a day's orders for each country. It is slower than it should be: see docs/tutorial.md.
#include <iostream>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

using nlohmann::json;

const int PRODUCTS = 100;
const int ORDERS = 20000;

std::string product_name(int number)
{
    return "product-" + std::to_string(number % PRODUCTS);
}

json make_catalog()
{
    json catalog;
    for (int i = 0; i < PRODUCTS; i++)
        catalog[product_name(i)] = {{"cents", 199 + 50 * i}, {"tags", {"new", "boxed"}}};
    return catalog;
}

// Stands in for reading a file.
std::string fetch_orders()
{
    const char *countries[] = {"Chile", "Ghana", "Japan", "Norway"};
    json orders;
    for (int i = 0; i < ORDERS; i++) {
        orders.push_back({{"product", product_name(i * 7)},
                          {"count", 1 + i % 3},
                          {"country", countries[i % 4]}});
    }
    return orders.dump();
}

long price_of(const json &order, json catalog)
{
    const json &product = catalog.at(order.at("product").get<std::string>());
    return product.at("cents").get<long>() * order.at("count").get<long>();
}

std::map<std::string, long> sales_by_country(const json &orders, const json &catalog)
{
    std::map<std::string, long> sales;
    for (const json &order : orders)
        sales[order.at("country").get<std::string>()] += price_of(order, catalog);
    return sales;
}

int main()
try {
    const json catalog = make_catalog();
    const json orders = json::parse(fetch_orders());
    for (const auto &[country, cents] : sales_by_country(orders, catalog))
        std::cout << country << ' ' << cents << '\n';
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
