"""An agent that learns what items are worth from users' ratings, and shows each user the best that is new to her."""

import numpy as np

import exante as ea
from exante.integrations import RecommendationVectorEnv

ITEMS, USERS, EPISODES = 300, 32, 6

env = RecommendationVectorEnv(ea.World(ea.Ring(ITEMS), rho=0.5, beta=0.3), num_envs=USERS, periods=20)
rng = np.random.default_rng(0)
totals, counts = np.zeros(ITEMS), np.zeros(ITEMS)

for episode in range(EPISODES):
    seen, _ = env.reset(seed=0 if episode == 0 else None)  # without a seed, new users meet the same items
    rewards, done = [], False
    while not done:
        guesses = totals / (counts + 1) + 0.3 * rng.standard_normal((USERS, ITEMS)) / np.sqrt(counts + 1)
        guesses[(seen["tried"] | seen["shown"]) == 1] = -np.inf
        seen, reward, ended, _, _ = env.step(guesses.argmax(axis=1)[:, None])
        rewards.append(reward)
        done = ended.all()
    totals += seen["ratings"].sum(axis=0)
    counts += seen["tried"].sum(axis=0)
    print(f"episode {episode + 1}: welfare {np.mean(rewards):.2f}")
