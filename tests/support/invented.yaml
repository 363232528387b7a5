# Tiny tasks in the layouts of upstream's files, by their paths in a mirror. All are made up.
# Text is written as it is, `lines` as JSON Lines, and anything else as JSON.

x-tau:
  scenario: &scenario
    instructions: {domain: shop, reason_for_call: You want help., task_instructions: Be brief.}
  tools: &tau-tools
    - function: {name: calculate, description: Does sums., parameters: {type: object}}
sierra-research/tau2-bench/data/tau2/user_simulator/simulation_guidelines.md: Play the customer.
sierra-research/tau2-bench/derived/airline.tools.json: *tau-tools
sierra-research/tau2-bench/derived/retail.tools.json: *tau-tools
sierra-research/tau2-bench/data/tau2/domains/airline/policy.md: Be fair.
sierra-research/tau2-bench/data/tau2/domains/retail/policy.md: Be fair.
sierra-research/tau2-bench/data/tau2/domains/airline/split_tasks.json: {train: ["0", "2"], test: ["1"]}
sierra-research/tau2-bench/data/tau2/domains/retail/split_tasks.json: {train: ["0"], test: ["1"]}
sierra-research/tau2-bench/data/tau2/domains/airline/db.json:
  flights: {}
  users: {ann: {payment_methods: {card: {source: credit_card}}, reservations: [R1, R2]}}
  reservations:
    R1: &trip
      user_id: ann
      cabin: economy
      nonfree_baggages: 0
      flights: []
      passengers: []
      payment_history: [{payment_id: card, amount: 1250}]
    R2: *trip
sierra-research/tau2-bench/data/tau2/domains/airline/tasks.json:
  - id: "0"
    user_scenario: *scenario
    evaluation_criteria:
      reward_basis: [DB, COMMUNICATE]
      actions:
        - {name: get_user_details, arguments: {user_id: ann}}
        - {name: cancel_reservation, arguments: {reservation_id: lost}}
        - {name: cancel_reservation, arguments: {reservation_id: R1}}
  - id: "1"
    user_scenario: *scenario
    evaluation_criteria: {reward_basis: [DB, COMMUNICATE], actions: [], communicate_info: ["1250", Refund]}
  - id: "2"
    user_scenario: *scenario
    evaluation_criteria: {reward_basis: [DB, COMMUNICATE], actions: [], nl_assertions: [The agent sings.]}
sierra-research/tau2-bench/data/tau2/domains/retail/db.json:
  products: {}
  users: {ann: {user_id: ann, payment_methods: {card: {source: credit_card}}}}
  orders:
    O1:
      user_id: ann
      status: pending
      items: []
      payment_history: [{transaction_type: payment, amount: 20.0, payment_method_id: card}]
sierra-research/tau2-bench/data/tau2/domains/retail/tasks.json:
  - id: "0"
    user_scenario: *scenario
    evaluation_criteria:
      reward_basis: [DB, NL_ASSERTION]
      communicate_info: ["20"]
      actions: [{name: cancel_pending_order, arguments: {order_id: O1, reason: no longer needed}}]

x-acebench:
  brew: &brew
    - name: brew
      description: Makes tea.
      parameters:
        type: object
        required: [kind]
        properties:
          kind: {type: string}
          cups: {type: integer}
          extras: {type: array, items: {type: string}}
          pot: {type: object}
  tea: &tea {kind: Earl Grey, cups: 2, extras: [milk, honey], pot: {litres: 1}}
chenchen0103/ACEBench/data_all/data_en/data_normal_single_turn_single_function.json:
  lines: [{id: tea, question: "user: Tea, please.", function: *brew}]
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_normal_single_turn_single_function.json:
  lines: [{ground_truth: {brew: *tea}}]
chenchen0103/ACEBench/data_all/data_en/data_normal_multi_turn_user_adjust.json:
  lines: [{id: tea_0, question: "user: Tea, please.", function: *brew}]
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_normal_multi_turn_user_adjust.json:
  lines: [{ground_truth: {brew: *tea}}]
chenchen0103/ACEBench/data_all/data_en/data_special_incomplete.json:
  lines: [{id: tea, question: "user: Tea, please.", function: *brew}]
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_special_incomplete.json:
  lines: [{ground_truth: {brew: [kind]}}]
chenchen0103/ACEBench/data_all/data_en/data_special_error_param.json:
  lines: [{id: tea, question: "user: Gravel tea, please.", function: *brew}]
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_special_error_param.json:
  lines: [{ground_truth: {kind: [Gravel]}}]
chenchen0103/ACEBench/data_all/data_en/data_special_irrelevant.json:
  lines: [{id: tea, question: "user: Mow the lawn.", function: *brew}]
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_special_irrelevant.json:
  lines: [{ground_truth: No tool mows.}]
chenchen0103/ACEBench/derived/initial-state.json: {en: {}, zh: {}}
chenchen0103/ACEBench/data_all/data_en/data_agent_multi_step.json:
  lines:
    - id: wifi
      question: Get me online.
      function: [{name: turn_on_wifi, description: Connects., parameters: {type: object, properties: {}}}]
      involved_classes: [BaseApi]
      initial_config: {BaseApi: {wifi: false, logged_in: true}}
chenchen0103/ACEBench/data_all/data_en/possible_answer/data_agent_multi_step.json:
  lines: [{ground_truth: [{BaseApi: {wifi: true, logged_in: true}}], mile_stone: ["[turn_on_wifi()]"]}]

x-agentbench:
  config: &config # The scorers know their tools' names, so the offered schemas do not matter.
    default: {parameters: {tools: [{function: {name: act, description: Acts., parameters: {type: object}}}]}}
THUDM/AgentBench/configs/tasks/alfworld.yaml: *config
THUDM/AgentBench/configs/tasks/dbbench.yaml: *config
THUDM/AgentBench/configs/tasks/os.yaml: *config
THUDM/AgentBench/configs/tasks/webshop.yaml: *config

THUDM/AgentBench/data/os_interaction/data/dev.json:
  - description: What is the password?
    evaluation: {match: teapot}
  - description: How many cups are in /shelf?
    create: {init: mkdir /shelf && touch /shelf/a /shelf/b}
    evaluation: {check: [null, {file: check/integer-match.py}], example: {code: ls /shelf | wc -l}}
  - description: Make the file /done.
    evaluation: {check: {code: test -f /done}}

THUDM/AgentBench/data/dbbench/dev.jsonl:
  lines:
    - &question
      type: [other]
      description: What does green tea cost?
      add_description: The table is teas.
      label: ["1200.5"]
      table:
        table_name: teas
        table_info: {columns: [{name: kind}, {name: price}], rows: [[green, "1200.5"], [black, "3"]]}
    - {<<: *question, description: "Which teas are there?", label: [green, black]}
    - <<: *question
      type: [UPDATE]
      description: Black tea now costs 4.
      label: ["UPDATE teas SET price = '4' WHERE kind = 'black'"]
      answer_md5: "[('c612a366e73e08913a7fba941fe6138f',)]"

THUDM/AgentBench/src/server/tasks/knowledgegraph/ontology/vocab.json:
  relations: [tea.garden.grows, tea.shop.sells]
  attributes: [tea.tea.price]
THUDM/AgentBench/src/server/tasks/knowledgegraph/ontology/fb_roles: |
  tea.garden tea.garden.grows tea.tea
  tea.shop tea.shop.sells tea.tea
THUDM/AgentBench/data/knowledgegraph/std.json:
  - &graph-question
    question: Which teas of Hill does Corner sell?
    entities: {Hill: m.hill, Corner: m.corner}
    answer: [{answer_argument: m.green}, {answer_argument: m.white}]
    actions: []
    source: invented
  - {<<: *graph-question, question: "How many teas does Hill grow?", answer: [{answer_argument: "3"}]}
  - {<<: *graph-question, question: "Which of Hill's teas cost most?"}
freebase.ttl: |
  @prefix : <http://rdf.freebase.com/ns/> .
  :m.hill :tea.garden.grows :m.green, :m.white, :m.black ; :tea.garden.secret :m.corner .
  :m.corner :tea.shop.sells :m.green, :m.white, :m.red .
  :m.green :tea.tea.price 9 . :m.white :tea.tea.price 9 . :m.black :tea.tea.price 3 .

THUDM/AgentBench/data/alfworld/new_std.json: &games # A game's folder must be one that has a pin.
  pick_and_place: [look_at_obj_in_light-AlarmClock-None-DeskLamp-308/trial_T20190908_222917_366542/game.tw-pddl]
THUDM/AgentBench-v0.2/data/alfworld/standard.json: *games
THUDM/AgentBench-v0.2/src/server/tasks/alfworld/prompts/alfworld_multiturn_plan_first.json:
  {put: &example [A room., "ACTION: look"], clean: *example, heat: *example, cool: *example,
   examine: *example, puttwo: *example}
LeapLabTHU/ExpeL/data/alfworld/look_at_obj_in_light-AlarmClock-None-DeskLamp-308/trial_T20190908_222917_366542/game.tw-pddl:
  pddl_problem: |
    (define (problem tidy) (:domain alfred)
      (:objects agent1 - agent  Mug_bar_a - object  Desk_bar_a Shelf_bar_a - receptacle
        MugType - otype  DeskType ShelfType - rtype  loc_bar_0 loc_bar_1 loc_bar_2 - location)
      (:init (atLocation agent1 loc_bar_0)
        (receptacleType Desk_bar_a DeskType) (receptacleAtLocation Desk_bar_a loc_bar_1)
        (receptacleType Shelf_bar_a ShelfType) (receptacleAtLocation Shelf_bar_a loc_bar_2)
        (objectType Mug_bar_a MugType) (pickupable Mug_bar_a)
        (inReceptacle Mug_bar_a Desk_bar_a) (objectAtLocation Mug_bar_a loc_bar_1)
        (canContain DeskType MugType) (canContain ShelfType MugType))
      (:goal (exists (?r - receptacle) (exists (?o - object)
        (and (inReceptacle ?o ?r) (objectType ?o MugType) (receptacleType ?r ShelfType))))))

ZihanWang314/webshop-minimal/webshop_minimal/search_engine/resources_1k/documents.jsonl:
  lines:
    - product: &mug
        asin: MUG1
        name: Stoneware coffee mug
        full_description: It holds a drink.
        small_description: []
        pricing: [8.0]
        query: mugs
        product_category: Kitchen › Cups
        Attributes: [dishwasher safe]
        customization_options: {Color: [{value: red}, {value: red stripes}, {value: blue}]}
        instructions:
          - instruction: I want a red mug for the dishwasher.
            instruction_attributes: [dishwasher safe]
            instruction_options: [red]
    - product: {<<: *mug, asin: MUG2, pricing: [500.0], instructions: []}
    - product: {<<: *mug, asin: MUG3, Attributes: [hand wash], instructions: []}
    - product: {<<: *mug, asin: HOSE, name: Garden hose, query: hoses, product_category: Garden, instructions: []}
