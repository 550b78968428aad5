#include "orders.h"

#include <algorithm>
#include <iterator>
#include <regex>

Orders with_delivery_dates(const Orders &orders)
{
    const std::regex date(R"((deliver|send) (by|on) \d{4}-\d{1,2}-\d{1,2})", std::regex::icase);
    Orders found;
    std::copy_if(orders.begin(), orders.end(), std::back_inserter(found),
                 [&](const Order &order) { return std::regex_search(order.note, date); });
    return found;
}
