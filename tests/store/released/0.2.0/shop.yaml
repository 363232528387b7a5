name: shop
system: You help the customers of a web shop.
tools:
  - name: get_order
    description: Look an order up.
    parameters: {type: object, properties: {order_id: {type: integer}}, required: [order_id]}
tasks:
  - id: status
    user: Where is order 17?
    tags: [orders]
    expect:
      - get_order: {order_id: 17}
  - id: other
    user: Where is the order after 17?
    tags: [orders, hard]
    expect:
      - get_order: {order_id: 18}
  - id: small-talk
    user: Good morning!
    tags: [chat]
    expect: []
