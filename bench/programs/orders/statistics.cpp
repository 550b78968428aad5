#include "orders.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

template <typename Key, typename Value>
static std::vector<std::tuple<Value, Key>> ranked(const std::unordered_map<Key, Value> &totals)
{
    std::vector<std::tuple<Value, Key>> ranking;
    for (const auto &[key, value] : totals)
        ranking.emplace_back(value, key);
    std::stable_sort(ranking.begin(), ranking.end(), std::greater<>());
    return ranking;
}

std::map<std::string, Figure> summarise(const Orders &orders)
{
    std::unordered_map<std::string, double> paid;
    std::unordered_map<std::string, long> sold;
    std::set<std::pair<std::string, std::string>> bought_together;
    for (const Order &order : orders) {
        paid[order.customer] += std::accumulate(order.payments.begin(), order.payments.end(), 0.0);
        for (const auto &[item, count] : order.items) {
            sold[item] += count;
            for (const auto &other : order.items)
                bought_together.emplace(std::minmax(item, other.first));
        }
    }
    return {{"most paid", std::get<double>(ranked(paid).at(0))},
            {"best seller", std::get<std::string>(ranked(sold).at(0))},
            {"pairs", static_cast<long>(bought_together.size())}};
}
