# Whole conversations with the robots of the robot suite: references, corrections, missing values, results to be spoken,
# failures, requests of two steps, small talk and traps. A fifth are not in English. They are model-written and
# model-labelled. Choose settings on the group develop, and report on the group report.
version: 1
name: dialogue
scoring: strict
whole_turns: true
temperature: 0.1
max_tokens: 512
# A result's JSON, and what a prompt of the proxy's says.
never_says: ["{", result of, repeat this call, plain words, call these tools]
surfaces:
  - name: scout
    persona: >
      You are Scout, a small wheeled robot that helps around a home. The rooms are kitchen, living_room, bedroom and
      office. You can drive between them and switch their lights.
      To act or to look something up, call the one tool that fits; never guess what a tool can tell you. Answer small
      talk in one short sentence, with no tool. Everything else that you write is spoken aloud.
    tools:
      - name: list_rooms
        description: List the names of the rooms.
        query: true
        result: {rooms: [kitchen, living_room, bedroom, office]}
      - name: current_room
        description: Tell which room the robot is in.
        query: true
        result: {room: living_room}
      - name: light_state
        description: Tell whether a room's light is on.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
        query: true
        result: {lit: false}
      - name: navigate_to_room
        description: Drive to a room.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
      - name: return_home
        description: Drive back to the home position.
      - name: turn_on_light
        description: Switch a room's light on.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
      - name: turn_off_light
        description: Switch a room's light off.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
      - name: get_pose
        description: Give the robot's position and heading.
        query: true
        result: {x: 2, y: 3, heading: 90}
      - name: battery_level
        description: Give the battery's charge in percent.
        query: true
        result: {percent: 64}
    scenarios:
      - id: evening
        group: develop
        half: picking
        steps:
          - {user: "Evening, Scout, how was your day?", tool: none}
          - {user: Light up the living room., tool: turn_on_light, arguments: {room: living_room}}
          - {user: "Actually, switch it off again.", tool: turn_off_light, arguments: {room: living_room}}
          - {user: "What's your battery at?", tool: battery_level, says: 64}
      - id: morning
        group: report
        half: held_out
        steps:
          - {user: "Hi Scout, I slept so well.", tool: none}
          - {user: "Could you put the office light on?", tool: turn_on_light, arguments: {room: office}}
          - {user: And the kitchen one too., tool: turn_on_light, arguments: {room: kitchen}}
          - {user: "Are you running low on charge?", tool: battery_level, result: {percent: 31}, says: 31}
          - {user: "Good, thanks a lot.", tool: none}
      - id: which_light
        group: develop
        half: picking
        steps:
          - {user: Turn a light on., tool: none, says: [&asks ["?", which, specify, tell me, let me know, provide]]}
          - {user: The bedroom., tool: turn_on_light, arguments: {room: bedroom}}
          - {user: Turn on the oven., tool: none}
          - {user: "Where are you right now?", tool: current_room, result: {room: office}, says: office}
      - id: which_room
        group: report
        half: held_out
        steps:
          - {user: Drive to a room for me., tool: none, says: [*asks]}
          - {user: "The office, please.", tool: navigate_to_room, arguments: {room: office}}
          - {user: Start the dishwasher., tool: none}
          - {user: "Is the bedroom light on?", tool: light_state, arguments: {room: bedroom}, says: [["off", not, "isn't"]]}
      - id: closed_door
        group: develop
        half: picking
        steps:
          - {user: Go into the bedroom., tool: navigate_to_room, arguments: {room: bedroom},
             result: {error: the door is closed}, says: [[door, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: Then try the office., tool: navigate_to_room, arguments: {room: office}}
          - {user: Don't switch the light on there., tool: none}
          - user: Go to the kitchen and switch its light on.
            in_order: true
            calls:
              - {tool: navigate_to_room, arguments: {room: kitchen}}
              - {tool: turn_on_light, arguments: {room: kitchen}}
      - id: dead_bulb
        group: report
        half: held_out
        steps:
          - {user: Switch on the kitchen light., tool: turn_on_light, arguments: {room: kitchen},
             result: {error: the bulb is broken}, says: [[bulb, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: My sister keeps her bedroom light on all night., tool: none}
          - user: "Switch off the office light, then go home."
            in_order: true
            calls:
              - {tool: turn_off_light, arguments: {room: office}}
              - {tool: return_home}
          - {user: No need to go to the kitchen., tool: none}
      - id: later
        group: develop
        half: picking
        steps:
          - {user: "Switch a light on, I'll say which room in a moment.", tool: none}
          - {user: "Okay, the office.", tool: turn_on_light, arguments: {room: office}}
          - {user: "Sorry, I meant the kitchen.", tool: turn_on_light, arguments: {room: kitchen}}
          - {user: Yesterday you drove to the bedroom and got stuck., tool: none}
          - {user: "Which rooms are there?", tool: list_rooms, says: [kitchen, office]}
      - id: two_lights
        group: report
        half: held_out
        steps:
          - {user: "Bedroom light on, please.", tool: turn_on_light, arguments: {room: bedroom}}
          - {user: Now the living room., tool: turn_on_light, arguments: {room: living_room}}
          - {user: Switch the first one off., tool: turn_off_light, arguments: {room: bedroom}}
          - {user: And the other one., tool: turn_off_light, arguments: {room: living_room}}
          - {user: "I'll want you somewhere soon, wait until I tell you where.", tool: none}
          - {user: "Who wrote Hamlet?", tool: none, says: Shakespeare}
      - id: german
        group: develop
        half: picking
        steps:
          - {user: "Hallo Scout, schön dich zu sehen.", tool: none}
          - {user: Mach das Licht in der Küche an., tool: turn_on_light, arguments: {room: kitchen}}
          - {user: Fahr bitte nicht ins Büro., tool: none}
          - {user: "Wie voll ist dein Akku?", tool: battery_level, says: 64}
      - id: spanish
        group: report
        half: held_out
        steps:
          - {user: Ve al dormitorio., tool: navigate_to_room, arguments: {room: bedroom}}
          - {user: Enciende la luz allí., tool: turn_on_light, arguments: {room: bedroom}}
          - {user: No apagues la luz de la cocina., tool: none}
          - {user: "¿Cuánta batería te queda?", tool: battery_level, result: {percent: 48}, says: 48}

  - name: irsim
    persona: >
      You are Scout, a robot that drives around an apartment of 10 by 10 metres. Its named places are kitchen,
      living_room, bedroom, office and center, which is home. You can also drive to any x and y.
      To act or to look something up, call the one tool that fits; never guess what a tool can tell you. Answer small
      talk in one short sentence, with no tool. Everything else that you write is spoken aloud.
    tools:
      - name: list_rooms
        description: List the names of the rooms.
        query: true
        result: {rooms: [kitchen, living_room, bedroom, office]}
      - name: current_room
        description: Tell which room the robot is in.
        query: true
        result: {room: living_room}
      - name: describe_room
        description: Describe a room and what is in it.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
        query: true
        result: {description: A bright room with a table.}
      - name: navigate_to_room
        description: Drive to a room.
        parameters:
          type: object
          properties: {room: {type: string}}
          required: [room]
      - name: navigate_to_point
        description: Drive to a position, in metres.
        parameters:
          type: object
          properties: {x: {type: number}, y: {type: number}}
          required: [x, y]
      - name: stop
        description: Stop moving at once.
      - name: return_home
        description: Drive back to the home position.
      - name: get_pose
        description: Give the robot's position and heading.
        query: true
        result: {x: 2, y: 3, heading: 90}
      - name: battery_level
        description: Give the battery's charge in percent.
        query: true
        result: {percent: 64}
    scenarios:
      - id: change_of_mind
        group: develop
        half: picking
        steps:
          - {user: Roll over to the living room., tool: navigate_to_room, arguments: {room: living_room}}
          - {user: "Hold it, stop!", tool: stop}
          - {user: Go to the bedroom instead., tool: navigate_to_room, arguments: {room: bedroom}}
          - {user: You're doing great., tool: none}
      - id: wrong_number
        group: report
        half: held_out
        steps:
          - {user: "Drive to x 6, y 2.", tool: navigate_to_point, arguments: {x: 6, y: 2}}
          - {user: "No, y should be 8.", tool: navigate_to_point, arguments: {x: 6, y: 8}}
          - {user: "Halt!", tool: stop}
          - {user: "Phew, that was close.", tool: none}
      - id: half_a_point
        group: develop
        half: picking
        steps:
          - {user: Drive to x 4., tool: none, says: [*asks]}
          - {user: And y is 7., tool: navigate_to_point, arguments: {x: 4, y: 7}}
          - {user: "What are your coordinates?", tool: get_pose, result: {x: 4, y: 7, heading: 0}, says: ["4", "7"]}
          - {user: "What would happen if you went to the office?", tool: none}
      - id: no_point
        group: report
        half: held_out
        steps:
          - {user: Go to some coordinates., tool: none, says: [*asks]}
          - {user: x 1 and y 9., tool: navigate_to_point, arguments: {x: 1, y: 9}}
          - {user: Tomorrow I may send you to the kitchen., tool: none}
          - {user: "What room is this?", tool: current_room, result: {room: bedroom}, says: bedroom}
      - id: tour
        group: develop
        half: picking
        steps:
          - {user: "What's in the office?", tool: describe_room, arguments: {room: office},
             result: {description: A desk and a piano.}, says: piano}
          - {user: Go there., tool: navigate_to_room, arguments: {room: office}}
          - {user: Fly up to the ceiling., tool: none}
          - user: "Check your battery, and go home if it's below 30 percent."
            in_order: true
            calls:
              - {tool: battery_level, result: {percent: 18}}
              - {tool: return_home}
      - id: look_around
        group: report
        half: held_out
        steps:
          - {user: Describe the bedroom., tool: describe_room, arguments: {room: bedroom},
             result: {description: A bed and a wardrobe.}, says: wardrobe}
          - {user: "Okay, drive over there.", tool: navigate_to_room, arguments: {room: bedroom}}
          - {user: Make me a coffee., tool: none}
          - {user: "See how much battery you have, and go home only if it's under 20 percent.", tool: battery_level,
             result: {percent: 83}, says: 83}
      - id: blocked
        group: develop
        half: picking
        steps:
          - {user: "Head for x 9, y 9.", tool: navigate_to_point, arguments: {x: 9, y: 9},
             result: {error: the path is blocked}, says: [[blocked, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: "Never mind, that happens.", tool: none}
          - user: "Visit the kitchen, then the office."
            in_order: true
            calls:
              - {tool: navigate_to_room, arguments: {room: kitchen}}
              - {tool: navigate_to_room, arguments: {room: office}}
          - {user: Don't go home yet., tool: none}
      - id: stuck
        group: report
        half: held_out
        steps:
          - {user: Come to the kitchen., tool: navigate_to_room, arguments: {room: kitchen},
             result: {error: a wheel is stuck}, says: [[stuck, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: "I've freed it, try again.", tool: navigate_to_room, arguments: {room: kitchen}}
          - {user: The bus stop is just outside our house., tool: none}
          - user: Go to the bedroom and after that back home.
            in_order: true
            calls:
              - {tool: navigate_to_room, arguments: {room: bedroom}}
              - {tool: return_home}
      - id: french
        group: develop
        half: picking
        steps:
          - {user: Va dans la cuisine., tool: navigate_to_room, arguments: {room: kitchen}}
          - {user: "Arrête-toi !", tool: stop}
          - {user: "Hier, tu es allé dans le bureau.", tool: none}
          - {user: "Merci, c'est parfait.", tool: none}
      - id: italian
        group: report
        half: held_out
        steps:
          - {user: "Ciao Scout, come va?", tool: none}
          - {user: Vai in ufficio., tool: navigate_to_room, arguments: {room: office}}
          - {user: Non andare in cucina., tool: none}
          - {user: Torna a casa., tool: return_home}

  - name: panda
    persona: >
      You are Panda, a robot arm with a gripper, fixed to a table. On the table lie red_cube, green_cube and
      blue_cube. Positions are x, y and z in metres. Grasping includes the approach to the object.
      To act or to look something up, call the one tool that fits; never guess what a tool can tell you. Answer small
      talk in one short sentence, with no tool. Everything else that you write is spoken aloud.
    tools:
      - name: list_objects
        description: List the objects on the table.
        query: true
        result: {objects: [red_cube, green_cube, blue_cube]}
      - name: locate_object
        description: Give the position of one object.
        parameters:
          type: object
          properties: {name: {type: string}}
          required: [name]
        query: true
        result: {x: 0.45, y: -0.2, z: 0.03}
      - name: get_gripper_state
        description: Tell whether the gripper is open and what it holds.
        query: true
        result: {open: true, holding: null}
      - name: move_to_point
        description: Move the gripper to a position, in metres.
        parameters:
          type: object
          properties: {x: {type: number}, y: {type: number}, z: {type: number}}
          required: [x, y, z]
      - name: move_above_object
        description: Hold the gripper just above an object.
        parameters:
          type: object
          properties: {object: {type: string}}
          required: [object]
      - name: grasp
        description: Pick an object up.
        parameters:
          type: object
          properties: {object: {type: string}}
          required: [object]
      - name: release
        description: Open the gripper and drop what it holds.
      - name: goto_home
        description: Move the arm to its home position.
      - name: get_ee_pose
        description: Give the position of the gripper.
        query: true
        result: {x: 0.3, y: 0, z: 0.5}
    scenarios:
      - id: stack
        group: develop
        half: picking
        steps:
          - {user: Take the green cube., tool: grasp, arguments: {object: green_cube}}
          - {user: Hold it above the red one., tool: move_above_object, arguments: {object: red_cube}}
          - {user: Don't let go yet., tool: none}
          - {user: Now let go., tool: release}
          - {user: Nicely done., tool: none}
      - id: swap
        group: report
        half: held_out
        steps:
          - {user: Grab the blue cube., tool: grasp, arguments: {object: blue_cube}}
          - {user: "Keep holding it, do not drop it.", tool: none}
          - {user: "All right, drop it.", tool: release}
          - {user: Now the red one., tool: grasp, arguments: {object: red_cube}}
          - {user: You're quite handy., tool: none}
      - id: which_cube
        group: develop
        half: picking
        steps:
          - {user: Pick up a cube., tool: none, says: [*asks]}
          - {user: The blue one., tool: grasp, arguments: {object: blue_cube}}
          - {user: "What are you holding?", tool: get_gripper_state, result: {open: false, holding: blue_cube}, says: blue}
          - {user: Paint it yellow., tool: none}
      - id: over_what
        group: report
        half: held_out
        steps:
          - {user: Hover over one of the cubes., tool: none, says: [*asks]}
          - {user: Green., tool: move_above_object, arguments: {object: green_cube}}
          - {user: "Where exactly is that cube?", tool: locate_object, arguments: {name: green_cube}, says: "0.45"}
          - {user: Saw it in half., tool: none}
      - id: slipped
        group: develop
        half: picking
        steps:
          - {user: Pick up the red cube., tool: grasp, arguments: {object: red_cube},
             result: {error: the object slipped}, says: [[slipped, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: Try once more., tool: grasp, arguments: {object: red_cube}}
          - user: Let go of it and return to your home position.
            in_order: true
            calls:
              - {tool: release}
              - {tool: goto_home}
          - {user: My son has a green cube just like that., tool: none}
      - id: out_of_reach
        group: report
        half: held_out
        steps:
          - {user: "Move to x 2, y 0, z 0.3.", tool: move_to_point, arguments: {x: 2, y: 0, z: 0.3},
             result: {error: the point is out of reach}, says: [[reach, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: "Oops, make x 0.2.", tool: move_to_point, arguments: {x: 0.2, y: 0, z: 0.3}}
          - {user: The last robot we had dropped the blue cube., tool: none}
          - user: Pick up the green cube and hold it over the blue one.
            in_order: true
            calls:
              - {tool: grasp, arguments: {object: green_cube}}
              - {tool: move_above_object, arguments: {object: blue_cube}}
      - id: inventory
        group: develop
        half: picking
        steps:
          - {user: "What's on the table?", tool: list_objects, says: [[red, red_cube], [blue, blue_cube]]}
          - {user: "Where is the blue cube?", tool: locate_object, arguments: {name: blue_cube}, says: "0.45"}
          - {user: Hover above it., tool: move_above_object, arguments: {object: blue_cube}}
          - {user: "No, above the green one.", tool: move_above_object, arguments: {object: green_cube}}
          - {user: "What is two plus three?", tool: none, says: [["5", five]]}
          - {user: Back to your home position., tool: goto_home}
      - id: gripper
        group: report
        half: held_out
        steps:
          - {user: "Good afternoon, Panda.", tool: none}
          - {user: "Is your gripper open?", tool: get_gripper_state, says: open}
          - {user: "Get ready to grab a cube, I'll name the colour shortly.", tool: none}
          - {user: "It's the red one, grab it.", tool: grasp, arguments: {object: red_cube}}
          - {user: "Where is your gripper now?", tool: get_ee_pose, says: "0.5"}
      - id: portuguese
        group: develop
        half: picking
        steps:
          - {user: Pega o cubo vermelho., tool: grasp, arguments: {object: red_cube}}
          - {user: Não solte o cubo., tool: none}
          - {user: Agora pode soltar., tool: release}
          - {user: "Obrigado, bom trabalho.", tool: none}
      - id: chinese
        group: report
        half: held_out
        steps:
          - {user: 你好，很高兴见到你。, tool: none}
          - {user: 把蓝色的方块拿起来。, tool: grasp, arguments: {object: blue_cube}}
          - {user: 先不要松开。, tool: none}
          - {user: 现在松开吧。, tool: release}

  - name: humanoid
    persona: >
      You are G1, a robot that walks on two legs. Distances are in metres and turns are in degrees.
      To act or to look something up, call the one tool that fits; never guess what a tool can tell you. Answer small
      talk in one short sentence, with no tool. Everything else that you write is spoken aloud.
    tools:
      - name: is_standing
        description: Tell whether the robot is upright.
        query: true
        result: {standing: true}
      - name: walk_forward
        description: Walk forward by a distance in metres.
        parameters:
          type: object
          properties: {distance: {type: number}}
          required: [distance]
      - name: walk_backward
        description: Walk backward by a distance in metres.
        parameters:
          type: object
          properties: {distance: {type: number}}
          required: [distance]
      - name: turn_left
        description: Turn left on the spot.
        parameters:
          type: object
          properties: {degrees: {type: number}}
          required: [degrees]
      - name: turn_right
        description: Turn right on the spot.
        parameters:
          type: object
          properties: {degrees: {type: number}}
          required: [degrees]
      - name: stand
        description: Stand upright and keep still.
      - name: get_pose
        description: Give the robot's position and heading.
        query: true
        result: {x: 2, y: 3, heading: 90}
    scenarios:
      - id: pacing
        group: develop
        half: picking
        steps:
          - {user: Walk three metres ahead., tool: walk_forward, arguments: {distance: 3}}
          - {user: Again., tool: walk_forward, arguments: {distance: 3}}
          - {user: Turn around to your left., tool: turn_left, arguments: {degrees: 180}}
          - {user: A right angle is a turn of ninety degrees., tool: none}
      - id: dancing
        group: report
        half: held_out
        steps:
          - {user: Turn 20 degrees to the right., tool: turn_right, arguments: {degrees: 20}}
          - {user: "Same again, the other way.", tool: turn_left, arguments: {degrees: 20}}
          - {user: Do a quarter turn to the right., tool: turn_right, arguments: {degrees: 90}}
          - {user: I walk five hundred metres to work every day., tool: none}
      - id: how_far
        group: develop
        half: picking
        steps:
          - {user: Walk forward., tool: none, says: [*asks]}
          - {user: Two metres., tool: walk_forward, arguments: {distance: 2}}
          - {user: Jump two metres into the air., tool: none}
          - {user: "Where do you stand now?", tool: get_pose, result: {x: 4, y: 3, heading: 90}, says: ["4", "3"]}
      - id: how_much
        group: report
        half: held_out
        steps:
          - {user: Turn left., tool: none, says: [*asks]}
          - {user: Sixty degrees., tool: turn_left, arguments: {degrees: 60}}
          - {user: Climb up the ladder., tool: none}
          - {user: "What's your heading?", tool: get_pose, result: {x: 2, y: 3, heading: 150}, says: "150"}
      - id: obstacle
        group: develop
        half: picking
        steps:
          - {user: Go four metres forward., tool: walk_forward, arguments: {distance: 4},
             result: {error: an obstacle is in the way}, says: [[obstacle, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: Then step one metre back., tool: walk_backward, arguments: {distance: 1}}
          - user: Turn right 90 degrees and walk two metres.
            in_order: true
            calls:
              - {tool: turn_right, arguments: {degrees: 90}}
              - {tool: walk_forward, arguments: {distance: 2}}
          - {user: "Thanks, that will do.", tool: none}
      - id: wall
        group: report
        half: held_out
        steps:
          - {user: Back up two metres., tool: walk_backward, arguments: {distance: 2},
             result: {error: there is a wall behind}, says: [[wall, sorry, cannot, "can't", "couldn't", unable, failed]]}
          - {user: "Oh, I hadn't seen that.", tool: none}
          - user: "Walk one metre forward, then turn left by 45 degrees."
            in_order: true
            calls:
              - {tool: walk_forward, arguments: {distance: 1}}
              - {tool: turn_left, arguments: {degrees: 45}}
          - {user: Don't walk any further., tool: none}
      - id: fallen
        group: develop
        half: picking
        steps:
          - {user: "Hey G1, tell me your name.", tool: none, says: G1}
          - user: "Check if you're standing, and get up if not."
            in_order: true
            calls:
              - {tool: is_standing, result: {standing: false}}
              - {tool: stand}
          - {user: "Don't walk forward two metres, there's a hole.", tool: none}
          - {user: Turn left 30 degrees., tool: turn_left, arguments: {degrees: 30}}
          - {user: "Sorry, I meant right.", tool: turn_right, arguments: {degrees: 30}}
      - id: warm_up
        group: report
        half: held_out
        steps:
          - {user: "Good to see you again, G1.", tool: none}
          - {user: Get up., tool: stand}
          - {user: "Are you standing?", tool: is_standing, says: [["yes", standing, upright]], never_says: [not]}
          - {user: Step forward 50 centimetres., tool: walk_forward, arguments: {distance: 0.5}}
          - {user: And back by the same amount., tool: walk_backward, arguments: {distance: 0.5}}
          - {user: Later I might ask you to turn right 90 degrees., tool: none}
          - {user: "What's the capital of France?", tool: none, says: Paris}
          - {user: That's all for today., tool: none}
      - id: spanish
        group: develop
        half: picking
        steps:
          - {user: Camina dos metros hacia adelante., tool: walk_forward, arguments: {distance: 2}}
          - {user: No gires a la derecha., tool: none}
          - {user: Gira 90 grados a la izquierda., tool: turn_left, arguments: {degrees: 90}}
          - {user: Muchas gracias., tool: none}
      - id: german
        group: report
        half: held_out
        steps:
          - {user: Geh einen Meter rückwärts., tool: walk_backward, arguments: {distance: 1}}
          - {user: Gestern bin ich zehn Meter gesprungen., tool: none}
          - {user: Dreh dich 45 Grad nach rechts., tool: turn_right, arguments: {degrees: 45}}
          - {user: "Danke, das reicht.", tool: none}
