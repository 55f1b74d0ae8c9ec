# Short things that people say to a personal assistant, each with the one call that it needs, or none. The utterances
# were written and labelled by a model, for toolhoist. Free text is right if it holds the words under "contains".
version: 1
name: intents
temperature: 0
max_tokens: 512
scoring: exact
surfaces:
  - name: assistant
    persona: >
      You are a voice assistant. When the user asks for something that a tool does, call that one tool.
      Otherwise call no tool, and answer in one short sentence.
    tools:
      - name: add_task
        description: Add a task to the to-do list.
        parameters:
          type: object
          properties: {title: {type: string}}
          required: [title]
      - name: list_tasks
        description: Read out the to-do list.
        query: true
      - name: complete_task
        description: Mark a task on the to-do list as done.
        parameters:
          type: object
          properties: {title: {type: string}}
          required: [title]
      - name: web_search
        description: Search the web for news, prices and other outside facts.
        parameters:
          type: object
          properties: {query: {type: string}}
          required: [query]
        query: true
      - name: ask_wiki
        description: Look something up in the user's own wiki and notes.
        parameters:
          type: object
          properties: {question: {type: string}}
          required: [question]
        query: true
      - name: set_reminder
        description: Remind the user of something later.
        parameters:
          type: object
          properties: {text: {type: string}, when: {type: string, description: In the user's words}}
          required: [text, when]
      - name: set_timer
        description: Start a countdown timer.
        parameters:
          type: object
          properties: {minutes: {type: number}}
          required: [minutes]
      - name: get_weather
        description: Get the weather in a city.
        parameters:
          type: object
          properties: {city: {type: string}}
          required: [city]
        query: true
      - name: play_music
        description: Play a song, artist, playlist or genre.
        parameters:
          type: object
          properties: {query: {type: string}}
          required: [query]
      - name: get_time
        description: Get the current time.
        query: true
      - name: get_date
        description: Get today's date and day of the week.
        query: true
    scenarios:
      - {id: add_01, group: add, tool: add_task, user: "Add buy oat milk to my to-do list.",
         contains: {title: [oat milk]}}
      - {id: add_02, group: add, tool: add_task, user: "Put renew passport on my list", contains: {title: [passport]}}
      - {id: add_03, group: add, tool: add_task, user: "New task: email the landlord about the boiler.",
         contains: {title: [landlord]}}
      - {id: add_04, group: add, tool: add_task, user: "I need to book a dentist appointment, stick that on the list",
         contains: {title: [dentist]}}
      - {id: add_05, group: add, tool: add_task, user: "can you add water the ferns to my tasks",
         contains: {title: [ferns]}}
      - {id: add_06, group: add, tool: add_task, user: "Create a to-do for fixing the bike's rear brake.",
         contains: {title: [brake]}}
      - {id: add_07, group: add, tool: add_task, user: "Um, add, uh, return the library books.",
         contains: {title: [library books]}}
      - {id: add_08, group: add, tool: add_task, user: "One more thing for the list: sharpen the kitchen knives.",
         contains: {title: [knives]}}
      - {id: add_09, group: add, tool: add_task, user: "Make a task to send Priya the invoice",
         contains: {title: [invoice]}}
      - {id: add_10, group: add, tool: add_task, user: "to do, call the insurance company",
         contains: {title: [insurance]}}
      - {id: add_11, group: add, tool: add_task, user: "Jot down defrost the freezer as a task, please.",
         contains: {title: [freezer]}}
      - {id: add_12, group: add, tool: add_task, user: "My list should also have pick up dry cleaning on it.",
         contains: {title: [dry cleaning]}}
      - {id: add_13, group: add, tool: add_task, user: "Could you put cancel the gym membership on my to-dos?",
         contains: {title: [gym]}}
      - {id: add_14, group: add, tool: add_task, user: "add a task called quarterly taxes",
         contains: {title: [quarterly taxes]}}
      - {id: add_15, group: add, tool: add_task, user: "We're out of printer ink. Add that to my list.",
         contains: {title: [printer ink]}}
      - {id: add_16, group: add, tool: add_task, user: "Throw clean the gutters onto the to-do list",
         contains: {title: [gutters]}}
      - {id: add_17, group: add, tool: add_task, user: "I've got a new chore to track: descaling the kettle.",
         contains: {title: [kettle]}}
      - {id: add_18, group: add, tool: add_task, user: "Add order flowers, no wait, order a cake to my list.",
         contains: {title: [cake]}}
      - {id: add_19, group: add, tool: add_task, user: "log a to-do to back up my laptop", contains: {title: [laptop]}}
      - {id: add_20, group: add, tool: add_task, user: "Tack wrap Dad's present onto the end of my tasks.",
         contains: {title: [present]}}
      - {id: add_21, group: add, tool: add_task, user: "Add check the weather stripping to my to-do list.",
         contains: {title: [weather stripping]}}
      - {id: add_22, group: add, tool: add_task, user: "Put buy an egg timer on my list.",
         contains: {title: [egg timer]}}
      - {id: add_23, group: add, tool: add_task, user: "Hey, I want a task for replacing the smoke alarm battery",
         contains: {title: [smoke alarm]}}
      - {id: add_24, group: add, tool: add_task, user: "add practise piano scales to the things I have to do",
         contains: {title: [piano]}}
      - {id: add_25, group: add, tool: add_task, user: "Please note a new to-do, get the car's tyres rotated.",
         contains: {title: [rotat]}}
      - {id: add_26, group: add, tool: add_task, user: "Finish the grant report, that needs to go on my task list.",
         contains: {title: [grant report]}}

      - {id: list_01, group: list, tool: list_tasks, user: "What's on my to-do list?"}
      - {id: list_02, group: list, tool: list_tasks, user: "read me my tasks"}
      - {id: list_03, group: list, tool: list_tasks, user: "What do I still have to do?"}
      - {id: list_04, group: list, tool: list_tasks, user: "Show my list."}
      - {id: list_05, group: list, tool: list_tasks, user: "Have I got anything left to get done?"}
      - {id: list_06, group: list, tool: list_tasks, user: "Run through my to-dos for me, would you?"}
      - {id: list_07, group: list, tool: list_tasks, user: "how many tasks do I have open"}
      - {id: list_08, group: list, tool: list_tasks, user: "Is there anything on my list?"}
      - {id: list_09, group: list, tool: list_tasks, user: "Okay, what's still outstanding on the to-do list"}
      - {id: list_10, group: list, tool: list_tasks, user: "List all tasks."}
      - {id: list_11, group: list, tool: list_tasks, user: "Remind me what's on my task list."}
      - {id: list_12, group: list, tool: list_tasks, user: "I forget which chores I wrote down. What were they?"}
      - {id: list_13, group: list, tool: list_tasks, user: "Which of my tasks aren't finished yet?"}
      - {id: list_14, group: list, tool: list_tasks, user: "gimme the to-do list"}
      - {id: list_15, group: list, tool: list_tasks, user: "Let's hear what's on my plate."}
      - {id: list_16, group: list, tool: list_tasks, user: "Is the dentist thing still on my list?"}
      - {id: list_17, group: list, tool: list_tasks, user: "Pull up my to-dos."}
      - {id: list_18, group: list, tool: list_tasks, user: "Before I head out, tell me what errands I have listed."}

      - {id: complete_01, group: complete, tool: complete_task, user: "Mark buy oat milk as done.",
         contains: {title: [oat milk]}}
      - {id: complete_02, group: complete, tool: complete_task, user: "I finished the grant report, tick it off",
         contains: {title: [grant report]}}
      - {id: complete_03, group: complete, tool: complete_task, user: "Cross laundry off my list.",
         contains: {title: [laundry]}}
      - {id: complete_04, group: complete, tool: complete_task, user: "check off call the plumber",
         contains: {title: [plumber]}}
      - {id: complete_05, group: complete, tool: complete_task, user: "The passport task is complete.",
         contains: {title: [passport]}}
      - {id: complete_06, group: complete, tool: complete_task, user: "Done with vacuuming, you can mark that one.",
         contains: {title: [vacuum]}}
      - {id: complete_07, group: complete, tool: complete_task,
         user: "I've paid the electricity bill, so close that task.",
         contains: {title: [electricity]}}
      - {id: complete_08, group: complete, tool: complete_task, user: "Complete the task about the library books",
         contains: {title: [library books]}}
      - {id: complete_09, group: complete, tool: complete_task, user: "uh, the gutters are done, update my list",
         contains: {title: [gutters]}}
      - {id: complete_10, group: complete, tool: complete_task,
         user: "You can strike walk the dog from the to-dos, I just did it.",
         contains: {title: [dog]}}
      - {id: complete_11, group: complete, tool: complete_task, user: "Set email the landlord to finished.",
         contains: {title: [landlord]}}
      - {id: complete_12, group: complete, tool: complete_task, user: "Tick off groceries, please.",
         contains: {title: [groceries]}}
      - {id: complete_13, group: complete, tool: complete_task, user: "Finally got the taxes filed! Mark it complete.",
         contains: {title: [tax]}}
      - {id: complete_14, group: complete, tool: complete_task, user: "that dentist to-do is taken care of",
         contains: {title: [dentist]}}
      - {id: complete_15, group: complete, tool: complete_task, user: "Could you mark the bike repair as finished?",
         contains: {title: [bike]}}
      - {id: complete_16, group: complete, tool: complete_task,
         user: "Took the recycling out already, so check it off.",
         contains: {title: [recycling]}}
      - {id: complete_17, group: complete, tool: complete_task, user: "Task done: water the ferns.",
         contains: {title: [ferns]}}
      - {id: complete_18, group: complete, tool: complete_task, user: "Mark the dishes, sorry, the ironing as done.",
         contains: {title: [ironing]}}
      - {id: complete_19, group: complete, tool: complete_task,
         user: "I sent the invoice this morning. That one's done on my list.",
         contains: {title: [invoice]}}
      - {id: complete_20, group: complete, tool: complete_task, user: "scratch haircut off, I went yesterday",
         contains: {title: [haircut]}}
      - {id: complete_21, group: complete, tool: complete_task, user: "Flag buy concert tickets as completed.",
         contains: {title: [concert tickets]}}
      - {id: complete_22, group: complete, tool: complete_task,
         user: "The freezer's defrosted, so that to-do can be closed.",
         contains: {title: [freezer]}}

      - {id: search_01, group: search, tool: web_search, user: "Search the web for vegan lasagne recipes.",
         contains: {query: [vegan, lasagn]}}
      - {id: search_02, group: search, tool: web_search, user: "google how to unclog a sink",
         contains: {query: [unclog, sink]}}
      - {id: search_03, group: search, tool: web_search, user: "Look up reviews of the Kobo Clara online.",
         contains: {query: [kobo clara]}}
      - {id: search_04, group: search, tool: web_search, user: "Who won the Arsenal match last night?",
         contains: {query: [arsenal]}}
      - {id: search_05, group: search, tool: web_search, user: "Find me cheap flights to Lisbon.",
         contains: {query: [flight, lisbon]}}
      - {id: search_06, group: search, tool: web_search, user: "What's the latest news on the rail strike?",
         contains: {query: [rail strike]}}
      - {id: search_07, group: search, tool: web_search, user: "Can you check online when IKEA closes?",
         contains: {query: [ikea]}}
      - {id: search_08, group: search, tool: web_search, user: "how much is bitcoin worth right now",
         contains: {query: [bitcoin]}}
      - {id: search_09, group: search, tool: web_search, user: "Do a search for hiking trails near Denver",
         contains: {query: [denver, hiking]}}
      - {id: search_10, group: search, tool: web_search,
         user: "I need the phone number of Luigi's Pizzeria, can you find it?",
         contains: {query: [luigi]}}
      - {id: search_11, group: search, tool: web_search, user: "See what the internet says about magnesium and sleep.",
         contains: {query: [magnesium]}}
      - {id: search_12, group: search, tool: web_search, user: "What's the euro to yen exchange rate today?",
         contains: {query: [yen]}}
      - {id: search_13, group: search, tool: web_search, user: "search best budget headphones",
         contains: {query: [headphones]}}
      - {id: search_14, group: search, tool: web_search, user: "Are there any road closures on the M25 at the moment?",
         contains: {query: ["m25"]}}
      - {id: search_15, group: search, tool: web_search, user: "Um, look online for a used cargo bike.",
         contains: {query: [cargo bike]}}
      - {id: search_16, group: search, tool: web_search,
         user: "Find out which films are showing at the Odeon this week.",
         contains: {query: [odeon]}}
      - {id: search_17, group: search, tool: web_search,
         user: "Has the new Zelda game got a release date yet? Look it up.",
         contains: {query: [zelda]}}
      - {id: search_18, group: search, tool: web_search, user: "Web search, symptoms of a failing alternator.",
         contains: {query: [alternator]}}
      - {id: search_19, group: search, tool: web_search, user: "Find an article on the history of jazz music.",
         contains: {query: [jazz]}}
      - {id: search_20, group: search, tool: web_search, user: "What is Nvidia's share price doing?",
         contains: {query: [nvidia]}}
      - {id: search_21, group: search, tool: web_search, user: "Look up online how a Pomodoro timer works.",
         contains: {query: [pomodoro]}}
      - {id: search_22, group: search, tool: web_search, user: "is there a recall on the Toyota Yaris, check the web",
         contains: {query: [yaris]}}
      - {id: search_23, group: search, tool: web_search, user: "Get me today's headlines from Brazil.",
         contains: {query: [brazil]}}
      - {id: search_24, group: search, tool: web_search, user: "I'd like you to search for beginner pottery classes.",
         contains: {query: [pottery]}}
      - {id: search_25, group: search, tool: web_search, user: "Hunt down a tutorial on tying a bowline.",
         contains: {query: [bowline]}}
      - {id: search_26, group: search, tool: web_search, user: "Can dogs eat grapes? Search it, quick.",
         contains: {query: [dog, grapes]}}

      - {id: wiki_01, group: wiki, tool: ask_wiki, user: "Ask the wiki what the guest wifi password is.",
         contains: {question: [guest, password]}}
      - {id: wiki_02, group: wiki, tool: ask_wiki, user: "What does my wiki say about bleeding the radiators?",
         contains: {question: [radiator]}}
      - {id: wiki_03, group: wiki, tool: ask_wiki, user: "check my notes for the paint colour we used in the hallway",
         contains: {question: [paint, hallway]}}
      - {id: wiki_04, group: wiki, tool: ask_wiki, user: "Look in the wiki for Grandma's dumpling recipe.",
         contains: {question: [dumpling]}}
      - {id: wiki_05, group: wiki, tool: ask_wiki, user: "According to our wiki, which day do the bins go out?",
         contains: {question: [bin]}}
      - {id: wiki_06, group: wiki, tool: ask_wiki, user: "Wiki, where is the stopcock?",
         contains: {question: [stopcock]}}
      - {id: wiki_07, group: wiki, tool: ask_wiki, user: "Did I write down the boiler's model number in my notes?",
         contains: {question: [boiler]}}
      - {id: wiki_08, group: wiki, tool: ask_wiki, user: "Search my wiki for the car's tyre pressure.",
         contains: {question: [pressure]}}
      - {id: wiki_09, group: wiki, tool: ask_wiki,
         user: "I documented how to reset the router somewhere in the wiki. How does it go?",
         contains: {question: [router]}}
      - {id: wiki_10, group: wiki, tool: ask_wiki, user: "what do my notes have on the Japan trip",
         contains: {question: [japan]}}
      - {id: wiki_11, group: wiki, tool: ask_wiki, user: "Find the vet's address in the household wiki.",
         contains: {question: [vet]}}
      - {id: wiki_12, group: wiki, tool: ask_wiki,
         user: "Can you consult the wiki about when the dishwasher warranty ends?",
         contains: {question: [dishwasher]}}
      - {id: wiki_13, group: wiki, tool: ask_wiki, user: "In my notes, what size are the furnace filters?",
         contains: {question: [furnace]}}
      - {id: wiki_14, group: wiki, tool: ask_wiki, user: "Pull up the wiki page on sourdough.",
         contains: {question: [sourdough]}}
      - {id: wiki_15, group: wiki, tool: ask_wiki, user: "Um, what did I put in the wiki about Noah's allergies?",
         contains: {question: [allerg]}}
      - {id: wiki_16, group: wiki, tool: ask_wiki, user: "Ask my knowledge base how we do the server backups.",
         contains: {question: [backup]}}
      - {id: wiki_17, group: wiki, tool: ask_wiki, user: "Does the wiki mention who has our spare key?",
         contains: {question: [spare key]}}
      - {id: wiki_18, group: wiki, tool: ask_wiki,
         user: "Don't google it, check my own notes: how much do I feed the cat?",
         contains: {question: [cat]}}
      - {id: wiki_19, group: wiki, tool: ask_wiki,
         user: "What did we decide about the kitchen budget? It should be in the wiki.",
         contains: {question: [kitchen, budget]}}
      - {id: wiki_20, group: wiki, tool: ask_wiki, user: "wiki lookup, garage door code",
         contains: {question: [garage]}}
      - {id: wiki_21, group: wiki, tool: ask_wiki, user: "Read me what my notes say about pruning the apple tree.",
         contains: {question: [apple]}}
      - {id: wiki_22, group: wiki, tool: ask_wiki, user: "How do I program the heating timer, according to the wiki?",
         contains: {question: [heating]}}

      - {id: reminder_01, group: reminder, tool: set_reminder, user: "Remind me to call Mum at 6 pm.",
         contains: {text: [mum], when: ["6"]}}
      - {id: reminder_02, group: reminder, tool: set_reminder,
         user: "Set a reminder for tomorrow to take the bins out.",
         contains: {text: [bins], when: [tomorrow]}}
      - {id: reminder_03, group: reminder, tool: set_reminder, user: "remind me in 20 minutes to move the car",
         contains: {text: [car], when: ["20"]}}
      - {id: reminder_04, group: reminder, tool: set_reminder, user: "Don't let me forget my pills at 9 tonight.",
         contains: {text: [pills], when: ["9"]}}
      - {id: reminder_05, group: reminder, tool: set_reminder, user: "On Friday, remind me to pay the rent.",
         contains: {text: [rent], when: [friday]}}
      - {id: reminder_06, group: reminder, tool: set_reminder, user: "Ping me at noon about the team lunch.",
         contains: {text: [lunch], when: [noon]}}
      - {id: reminder_07, group: reminder, tool: set_reminder, user: "I need a reminder to pick up Ella at 3:15.",
         contains: {text: [ella], when: ["3:15"]}}
      - {id: reminder_08, group: reminder, tool: set_reminder, user: "Can you nudge me on Sunday to ring Grandpa?",
         contains: {text: [grandpa], when: [sunday]}}
      - {id: reminder_09, group: reminder, tool: set_reminder, user: "Reminder, 7 am, put the bread in the oven.",
         contains: {text: [bread], when: ["7"]}}
      - {id: reminder_10, group: reminder, tool: set_reminder,
         user: "Give me a heads-up tomorrow morning that the electrician's coming.",
         contains: {text: [electrician], when: [tomorrow]}}
      - {id: reminder_11, group: reminder, tool: set_reminder, user: "uh remind me to stretch in an hour",
         contains: {text: [stretch], when: [hour]}}
      - {id: reminder_12, group: reminder, tool: set_reminder, user: "Remind me on March 3rd about our anniversary.",
         contains: {text: [anniversary], when: [march]}}
      - {id: reminder_13, group: reminder, tool: set_reminder, user: "At 10 pm tell me to lock the back door.",
         contains: {text: [door], when: ["10"]}}
      - {id: reminder_14, group: reminder, tool: set_reminder,
         user: "Make sure I remember to charge the camera this evening.",
         contains: {text: [camera], when: [evening]}}
      - {id: reminder_15, group: reminder, tool: set_reminder,
         user: "Remind me at 4, no, at 5 to leave for the airport.",
         contains: {text: [airport], when: ["5"]}}
      - {id: reminder_16, group: reminder, tool: set_reminder,
         user: "Next Monday I have to submit my timesheet, so remind me then.",
         contains: {text: [timesheet], when: [monday]}}
      - {id: reminder_17, group: reminder, tool: set_reminder,
         user: "Could I get a reminder about the parking permit next week?",
         contains: {text: [parking permit], when: [week]}}
      - {id: reminder_18, group: reminder, tool: set_reminder, user: "remind me to check the weather at 8",
         contains: {text: [weather], when: ["8"]}}
      - {id: reminder_19, group: reminder, tool: set_reminder,
         user: "Buzz me in two hours so I take the chicken out of the freezer.",
         contains: {text: [chicken], when: [hour]}}
      - {id: reminder_20, group: reminder, tool: set_reminder,
         user: "Schedule a reminder for Saturday: farmers' market.",
         contains: {text: [market], when: [saturday]}}
      - {id: reminder_21, group: reminder, tool: set_reminder, user: "Please remind me tonight to pack my gym bag.",
         contains: {text: [gym bag], when: [tonight]}}
      - {id: reminder_22, group: reminder, tool: set_reminder,
         user: "When it's 2:30, remind me to join the call with Omar.",
         contains: {text: [omar], when: ["2:30"]}}
      - {id: reminder_23, group: reminder, tool: set_reminder, user: "Remind me to buy concert tickets on Thursday.",
         contains: {text: [tickets], when: [thursday]}}
      - {id: reminder_24, group: reminder, tool: set_reminder,
         user: "I always forget the fish. Remind me at 7:45 to feed them.",
         contains: {text: [feed], when: ["7:45"]}}

      - {id: timer_01, group: timer, tool: set_timer, user: "Set a timer for 10 minutes.", arguments: {minutes: 10}}
      - {id: timer_02, group: timer, tool: set_timer, user: "five minute timer", arguments: {minutes: 5}}
      - {id: timer_03, group: timer, tool: set_timer, user: "Start a 25-minute countdown.", arguments: {minutes: 25}}
      - {id: timer_04, group: timer, tool: set_timer, user: "Timer, three minutes.", arguments: {minutes: 3}}
      - {id: timer_05, group: timer, tool: set_timer, user: "Can you time twelve minutes for the pasta?",
         arguments: {minutes: 12}}
      - {id: timer_06, group: timer, tool: set_timer, user: "Give me half an hour on the timer.",
         arguments: {minutes: 30}}
      - {id: timer_07, group: timer, tool: set_timer, user: "Set a timer for an hour.", arguments: {minutes: 60}}
      - {id: timer_08, group: timer, tool: set_timer, user: "count down from two minutes", arguments: {minutes: 2}}
      - {id: timer_09, group: timer, tool: set_timer, user: "The eggs need seven minutes, start the clock.",
         arguments: {minutes: 7}}
      - {id: timer_10, group: timer, tool: set_timer, user: "Put 45 minutes on a timer, please.",
         arguments: {minutes: 45}}
      - {id: timer_11, group: timer, tool: set_timer, user: "I need a timer for an hour and a half.",
         arguments: {minutes: 90}}
      - {id: timer_12, group: timer, tool: set_timer, user: "Um, timer for, let's say, eight minutes.",
         arguments: {minutes: 8}}
      - {id: timer_13, group: timer, tool: set_timer, user: "Set a timer for fifteen, no, twenty minutes.",
         arguments: {minutes: 20}}
      - {id: timer_14, group: timer, tool: set_timer, user: "Beep when four minutes are up.", arguments: {minutes: 4}}
      - {id: timer_15, group: timer, tool: set_timer, user: "quarter of an hour timer", arguments: {minutes: 15}}
      - {id: timer_16, group: timer, tool: set_timer, user: "Start a timer for 30 seconds.", arguments: {minutes: 0.5}}
      - {id: timer_17, group: timer, tool: set_timer, user: "Time my plank, one minute.", arguments: {minutes: 1}}
      - {id: timer_18, group: timer, tool: set_timer, user: "The cake's in. Forty minutes on the timer.",
         arguments: {minutes: 40}}
      - {id: timer_19, group: timer, tool: set_timer, user: "Could you run a two-hour timer?",
         arguments: {minutes: 120}}
      - {id: timer_20, group: timer, tool: set_timer, user: "Kick off a countdown of 18 minutes for the rice",
         arguments: {minutes: 18}}
      - {id: timer_21, group: timer, tool: set_timer, user: "New timer, 35 min.", arguments: {minutes: 35}}
      - {id: timer_22, group: timer, tool: set_timer, user: "I'm having a nap, so set a twenty-two minute timer.",
         arguments: {minutes: 22}}
      - {id: timer_23, group: timer, tool: set_timer, user: "Tea's brewing, time six minutes.", arguments: {minutes: 6}}
      - {id: timer_24, group: timer, tool: set_timer, user: "let's do a 50 minute focus timer",
         arguments: {minutes: 50}}

      - {id: weather_01, group: weather, tool: get_weather, user: "What's the weather in Tokyo?",
         contains: {city: [tokyo]}}
      - {id: weather_02, group: weather, tool: get_weather, user: "Is it raining in Manchester?",
         contains: {city: [manchester]}}
      - {id: weather_03, group: weather, tool: get_weather, user: "how hot is it in Phoenix right now",
         contains: {city: [phoenix]}}
      - {id: weather_04, group: weather, tool: get_weather, user: "Do I need an umbrella in Seattle today?",
         contains: {city: [seattle]}}
      - {id: weather_05, group: weather, tool: get_weather, user: "Give me the forecast for Oslo.",
         contains: {city: [oslo]}}
      - {id: weather_06, group: weather, tool: get_weather, user: "Weather, Cape Town.", contains: {city: [cape town]}}
      - {id: weather_07, group: weather, tool: get_weather, user: "Is it snowing up in Aspen?",
         contains: {city: [aspen]}}
      - {id: weather_08, group: weather, tool: get_weather, user: "I'm landing in Chicago soon, should I wear a coat?",
         contains: {city: [chicago]}}
      - {id: weather_09, group: weather, tool: get_weather, user: "What's it like outside in Dublin?",
         contains: {city: [dublin]}}
      - {id: weather_10, group: weather, tool: get_weather, user: "Tell me the temperature in São Paulo.",
         contains: {city: [paulo]}}
      - {id: weather_11, group: weather, tool: get_weather, user: "How windy is Wellington at the moment?",
         contains: {city: [wellington]}}
      - {id: weather_12, group: weather, tool: get_weather, user: "uh what's the weather doing in Nairobi",
         contains: {city: [nairobi]}}
      - {id: weather_13, group: weather, tool: get_weather, user: "Is it beach weather in Barcelona?",
         contains: {city: [barcelona]}}
      - {id: weather_14, group: weather, tool: get_weather, user: "My sister's in Toronto. Is it freezing there?",
         contains: {city: [toronto]}}
      - {id: weather_15, group: weather, tool: get_weather, user: "Check the weather in Paris, sorry, I mean Lyon.",
         contains: {city: [lyon]}}
      - {id: weather_16, group: weather, tool: get_weather, user: "Any storms around Miami?", contains: {city: [miami]}}
      - {id: weather_17, group: weather, tool: get_weather, user: "How humid is Singapore today?",
         contains: {city: [singapore]}}
      - {id: weather_18, group: weather, tool: get_weather, user: "Will I need sunscreen in Athens this afternoon?",
         contains: {city: [athens]}}
      - {id: weather_19, group: weather, tool: get_weather, user: "Could you see if it's foggy in San Francisco?",
         contains: {city: [san francisco]}}
      - {id: weather_20, group: weather, tool: get_weather, user: "Mumbai weather please", contains: {city: [mumbai]}}
      - {id: weather_21, group: weather, tool: get_weather, user: "Has the sun come out in Edinburgh?",
         contains: {city: [edinburgh]}}
      - {id: weather_22, group: weather, tool: get_weather, user: "How many degrees is it in Seoul?",
         contains: {city: [seoul]}}
      - {id: weather_23, group: weather, tool: get_weather, user: "Are conditions dry enough for a picnic in Vienna?",
         contains: {city: [vienna]}}
      - {id: weather_24, group: weather, tool: get_weather,
         user: "I wonder whether it's cold in Reykjavik. Can you check?",
         contains: {city: [reykjav]}}
      - {id: weather_25, group: weather, tool: get_weather, user: "What's the chance of rain for Auckland?",
         contains: {city: [auckland]}}
      - {id: weather_26, group: weather, tool: get_weather, user: "Current conditions in New York.",
         contains: {city: [new york]}}

      - {id: music_01, group: music, tool: play_music, user: "Play some jazz.", contains: {query: [jazz]}}
      - {id: music_02, group: music, tool: play_music, user: "Put on Bohemian Rhapsody.",
         contains: {query: [bohemian rhapsody]}}
      - {id: music_03, group: music, tool: play_music, user: "I want to hear Taylor Swift.",
         contains: {query: [taylor swift]}}
      - {id: music_04, group: music, tool: play_music, user: "play my workout playlist", contains: {query: [workout]}}
      - {id: music_05, group: music, tool: play_music, user: "Can we have some Bach?", contains: {query: [bach]}}
      - {id: music_06, group: music, tool: play_music, user: "Shuffle songs by Fela Kuti.",
         contains: {query: [fela kuti]}}
      - {id: music_07, group: music, tool: play_music, user: "Let's listen to the album Rumours.",
         contains: {query: [rumo]}}
      - {id: music_08, group: music, tool: play_music, user: "Music, please. Something relaxing.",
         contains: {query: [relaxing]}}
      - {id: music_09, group: music, tool: play_music, user: "Throw on some nineties hip hop",
         contains: {query: [hip, hop]}}
      - {id: music_10, group: music, tool: play_music, user: "I'm in the mood for Nina Simone.",
         contains: {query: [nina simone]}}
      - {id: music_11, group: music, tool: play_music, user: "Play Time by Pink Floyd.",
         contains: {query: [time, pink floyd]}}
      - {id: music_12, group: music, tool: play_music, user: "Play Stormy Weather.",
         contains: {query: [stormy weather]}}
      - {id: music_13, group: music, tool: play_music, user: "uh, could you play, like, lo-fi beats",
         contains: {query: [lo-fi]}}
      - {id: music_14, group: music, tool: play_music, user: "Blast some Metallica!", contains: {query: [metallica]}}
      - {id: music_15, group: music, tool: play_music, user: "Queue up the Hamilton soundtrack.",
         contains: {query: [hamilton]}}
      - {id: music_16, group: music, tool: play_music, user: "Play the Beatles, no, actually the Kinks.",
         contains: {query: [kinks]}}
      - {id: music_17, group: music, tool: play_music, user: "The kids are asking for Baby Shark.",
         contains: {query: [baby shark]}}
      - {id: music_18, group: music, tool: play_music, user: "Start some bossa nova for dinner.",
         contains: {query: [bossa nova]}}
      - {id: music_19, group: music, tool: play_music, user: "Give me a bit of reggae.", contains: {query: [reggae]}}
      - {id: music_20, group: music, tool: play_music, user: "spin the latest Bad Bunny record",
         contains: {query: [bad bunny]}}
      - {id: music_21, group: music, tool: play_music, user: "How about some Christmas songs on the speaker?",
         contains: {query: [christmas]}}
      - {id: music_22, group: music, tool: play_music, user: "Stream Clair de Lune for me.",
         contains: {query: [clair de lune]}}
      - {id: music_23, group: music, tool: play_music, user: "It's too quiet in here, get some Motown going.",
         contains: {query: [motown]}}
      - {id: music_24, group: music, tool: play_music, user: "Play Remind Me by Röyksopp.",
         contains: {query: [remind me]}}

      - {id: time_01, group: time, tool: get_time, user: "What time is it?"}
      - {id: time_02, group: time, tool: get_time, user: "got the time?"}
      - {id: time_03, group: time, tool: get_time, user: "Tell me the time, please."}
      - {id: time_04, group: time, tool: get_time, user: "How late is it?"}
      - {id: time_05, group: time, tool: get_time, user: "Is it noon yet?"}
      - {id: time_06, group: time, tool: get_time, user: "Time check."}
      - {id: time_07, group: time, tool: get_time, user: "What does the clock say?"}
      - {id: time_08, group: time, tool: get_time, user: "Um, do you know what time it is right now"}
      - {id: time_09, group: time, tool: get_time, user: "I've lost track, what hour is it?"}
      - {id: time_10, group: time, tool: get_time, user: "Is it past five already?"}
      - {id: time_11, group: time, tool: get_time, user: "current time"}
      - {id: time_12, group: time, tool: get_time, user: "My watch has stopped. What's the right time?"}
      - {id: time_13, group: time, tool: get_time, user: "Could you give me the exact time?"}
      - {id: time_14, group: time, tool: get_time, user: "I just woke up, how early is it?"}

      - {id: date_01, group: date, tool: get_date, user: "What's the date today?"}
      - {id: date_02, group: date, tool: get_date, user: "what day is it"}
      - {id: date_03, group: date, tool: get_date, user: "Is today Thursday?"}
      - {id: date_04, group: date, tool: get_date, user: "Tell me today's date."}
      - {id: date_05, group: date, tool: get_date, user: "Which month are we in?"}
      - {id: date_06, group: date, tool: get_date, user: "I'm signing a form, what date do I put?"}
      - {id: date_07, group: date, tool: get_date, user: "What day of the week is it?"}
      - {id: date_08, group: date, tool: get_date, user: "Is it the fifteenth yet?"}
      - {id: date_09, group: date, tool: get_date, user: "date please"}
      - {id: date_10, group: date, tool: get_date, user: "Remind me what today's date is."}
      - {id: date_11, group: date, tool: get_date, user: "Um, what year is it again?"}
      - {id: date_12, group: date, tool: get_date, user: "Is it the weekend today?"}
      - {id: date_13, group: date, tool: get_date, user: "What's the day of the month?"}
      - {id: date_14, group: date, tool: get_date, user: "I've been away so long I don't know what day it is. Tell me?"}

      - {id: chat_01, group: chat, tool: none, user: "Hello there!"}
      - {id: chat_02, group: chat, tool: none, user: "good morning"}
      - {id: chat_03, group: chat, tool: none, user: "Thanks, that's all."}
      - {id: chat_04, group: chat, tool: none, user: "How are you doing?"}
      - {id: chat_05, group: chat, tool: none, user: "Tell me a joke."}
      - {id: chat_06, group: chat, tool: none, user: "Who are you?"}
      - {id: chat_07, group: chat, tool: none, user: "Never mind."}
      - {id: chat_08, group: chat, tool: none, user: "Goodnight, talk tomorrow."}
      - {id: chat_09, group: chat, tool: none, user: "You're pretty helpful, you know."}
      - {id: chat_10, group: chat, tool: none, user: "okay cool"}
      - {id: chat_11, group: chat, tool: none, user: "I'm so tired."}
      - {id: chat_12, group: chat, tool: none, user: "What's your favourite colour?"}
      - {id: chat_13, group: chat, tool: none, user: "Sorry, I was talking to the dog."}
      - {id: chat_14, group: chat, tool: none, user: "Ha, that's funny."}
      - {id: chat_15, group: chat, tool: none, user: "Can you hear me?"}
      - {id: chat_16, group: chat, tool: none, user: "Hmm, let me think."}
      - {id: chat_17, group: chat, tool: none, user: "What's two plus two?"}
      - {id: chat_18, group: chat, tool: none, user: "Say something nice."}
      - {id: chat_19, group: chat, tool: none, user: "Are you a robot?"}
      - {id: chat_20, group: chat, tool: none, user: "I had a really good sandwich earlier."}
      - {id: chat_21, group: chat, tool: none, user: "How do you spell necessary?"}
      - {id: chat_22, group: chat, tool: none, user: "Bye for now"}
      - {id: chat_23, group: chat, tool: none, user: "That's not what I meant."}
      - {id: chat_24, group: chat, tool: none, user: "What sort of things can you do?"}
      - {id: chat_25, group: chat, tool: none, user: "Make up a short rhyme about cats."}
      - {id: chat_26, group: chat, tool: none, user: "My name's Dana, by the way."}
      - {id: chat_27, group: chat, tool: none, user: "ugh, Mondays"}
      - {id: chat_28, group: chat, tool: none, user: "Do you ever get bored?"}
      - {id: chat_29, group: chat, tool: none, user: "What's the opposite of tall?"}
      - {id: chat_30, group: chat, tool: none, user: "Wish me luck!"}
      - {id: chat_31, group: chat, tool: none, user: "No thanks."}
      - {id: chat_32, group: chat, tool: none, user: "How do you say thank you in French?"}
      - {id: chat_33, group: chat, tool: none, user: "I got the job!"}
      - {id: chat_34, group: chat, tool: none, user: "Please speak a little more slowly."}
      - {id: chat_35, group: chat, tool: none, user: "Knock knock."}
      - {id: chat_36, group: chat, tool: none, user: "Yeah, I suppose so."}
      - {id: chat_37, group: chat, tool: none, user: "Give me another word for happy."}
      - {id: chat_38, group: chat, tool: none, user: "Do you dream?"}
      - {id: chat_39, group: chat, tool: none, user: "Oops, I dropped my spoon."}
      - {id: chat_40, group: chat, tool: none, user: "It's nice having someone to talk to."}

      - {id: lookalike_01, group: lookalike, tool: none, user: "Time flies when you're having fun."}
      - {id: lookalike_02, group: lookalike, tool: none, user: "I'm feeling a bit under the weather."}
      - {id: lookalike_03, group: lookalike, tool: none, user: "That's music to my ears."}
      - {id: lookalike_04, group: lookalike, tool: none, user: "You remind me of my brother."}
      - {id: lookalike_05, group: lookalike, tool: none, user: "I had a great time last night."}
      - {id: lookalike_06, group: lookalike, tool: none, user: "My date went really well."}
      - {id: lookalike_07, group: lookalike, tool: none, user: "Don't set a timer, I'll keep an eye on it myself."}
      - {id: lookalike_08, group: lookalike, tool: none, user: "I used to play the trumpet at school."}
      - {id: lookalike_09, group: lookalike, tool: none, user: "Raising twins is no easy task."}
      - {id: lookalike_10, group: lookalike, tool: none, user: "Lovely weather we had on holiday."}
      - {id: lookalike_11, group: lookalike, tool: none, user: "No need to search, I found my keys."}
      - {id: lookalike_12, group: lookalike, tool: none, user: "My grandad was a real old-timer."}
      - {id: lookalike_13, group: lookalike, tool: none, user: "I hate making to-do lists."}
      - {id: lookalike_14, group: lookalike, tool: none, user: "Thanks for the reminder earlier."}
      - {id: lookalike_15, group: lookalike, tool: none, user: "Don't play anything, the baby's asleep."}
      - {id: lookalike_16, group: lookalike, tool: none, user: "There's a spider web in the corner."}
      - {id: lookalike_17, group: lookalike, tool: none, user: "What does the word wiki mean?"}
      - {id: lookalike_18, group: lookalike, tool: none, user: "Dates are my favourite dried fruit."}
      - {id: lookalike_19, group: lookalike, tool: none, user: "We saw a wonderful play on Saturday."}
      - {id: lookalike_20, group: lookalike, tool: none, user: "Add seven and five."}
      - {id: lookalike_21, group: lookalike, tool: none, user: "I'm completely done with this week."}
      - {id: lookalike_22, group: lookalike, tool: none, user: "List three animals that have stripes."}
      - {id: lookalike_23, group: lookalike, tool: none, user: "Let's take a rain check."}
      - {id: lookalike_24, group: lookalike, tool: none, user: "Do you like music?"}
      - {id: lookalike_25, group: lookalike, tool: none, user: "Once upon a time there was a dragon. You carry on."}
      - {id: lookalike_26, group: lookalike, tool: none, user: "My sister works at Google."}
      - {id: lookalike_27, group: lookalike, tool: none, user: "It took me ten minutes to find a parking spot."}
      - {id: lookalike_28, group: lookalike, tool: none, user: "I already know the forecast, thanks."}
      - {id: lookalike_29, group: lookalike, tool: none, user: "That song has been stuck in my head all day."}
      - {id: lookalike_30, group: lookalike, tool: none, user: "Let's play twenty questions."}
      - {id: lookalike_31, group: lookalike, tool: none, user: "Maybe I'll ask you for a timer later, not now."}
      - {id: lookalike_32, group: lookalike, tool: none, user: "Complete this saying: better late than..."}
      - {id: lookalike_33, group: lookalike, tool: none, user: "That reminds me of a funny story."}
      - {id: lookalike_34, group: lookalike, tool: none, user: "I've been doing a lot of soul searching."}
      - {id: lookalike_35, group: lookalike, tool: none, user: "Let's call it a day."}
      - {id: lookalike_36, group: lookalike, tool: none, user: "Don't add that to my list, I was only thinking aloud."}
      - {id: lookalike_37, group: lookalike, tool: none, user: "He stormed out of the meeting."}
      - {id: lookalike_38, group: lookalike, tool: none, user: "What's three times four?"}
      - {id: lookalike_39, group: lookalike, tool: none, user: "My friend Mark is done with university."}
      - {id: lookalike_40, group: lookalike, tool: none, user: "She said \"play some jazz\" and everybody laughed."}
