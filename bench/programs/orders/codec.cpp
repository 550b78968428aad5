// needs: <nlohmann/json.hpp>=nlohmann-json3-dev
#include "orders.h"

#include <nlohmann/json.hpp>

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, customer, note, items, payments)

Orders through_json_and_cbor(const Orders &orders)
{
    using nlohmann::json;
    json parsed = json::parse(json(orders).dump(2));
    return json::from_cbor(json::to_cbor(parsed)).get<Orders>();
}
