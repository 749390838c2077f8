// The packets, as the server writes them. Places, speeds and clocks are in the stage's units.

/** @typedef {[number, number, number]} Vector */
/** @typedef {string | number} Label A name, or else an id. */

/**
 * @typedef {object} Stage
 * @property {"stage"} type
 * @property {string} title
 * @property {2 | 3} dim
 * @property {boolean} level All motion is in the x-y plane.
 * @property {number[]} origin
 * @property {number} length The system's own units in one of the page's, as are `mass` and `pace`, which is for time.
 * @property {number} mass
 * @property {number} pace
 * @property {number} start
 * @property {string[] | null} units Of length, time, mass and speed.
 * @property {[Vector, Vector] | null} walls
 * @property {Offer} [live]
 * @property {Reel} [reel]
 */

/**
 * @typedef {object} Offer
 * @property {boolean} gallery
 * @property {[string, string][]} scenes
 * @property {string[]} methods
 * @property {{name: string, radius: number, density: number}[]} presets
 */

/**
 * @typedef {object} Reel
 * @property {Float64Array} clocks
 * @property {number} framesInChunk
 * @property {Cast} cast
 * @property {[number, string][]} names
 * @property {Float32Array} focus For each clock in `series`.
 * @property {Series} series
 * @property {Entry[]} log
 * @property {Report} report
 * @property {string} note
 * @property {string | null} error
 */

/**
 * @typedef {object} Cast
 * @property {Uint32Array} ids They rise.
 * @property {Float32Array} looks Radius, mass, hue and role. A negative radius marks a body that is gone.
 * @property {[number, string][]} labels
 * @property {number} count With those that are not drawn.
 */

/**
 * @typedef {object} Trace Some bodies at several moments, NaN where they are gone.
 * @property {Uint32Array} ids
 * @property {Float64Array} clocks
 * @property {Float32Array} positions
 * @property {Float32Array} velocities
 */

/**
 * @typedef {object} Layer
 * @property {Cast | null} cast If it has changed.
 * @property {Float32Array} positions Here alone, a vector of a 2D system may have two components.
 * @property {Float32Array | null} velocities
 * @property {Trace[]} traces The way here from the frame before.
 */

/**
 * @typedef {object} Body In the system's own units.
 * @property {number} id
 * @property {string | null} name
 * @property {number} mass
 * @property {number} radius
 * @property {boolean} pinned
 * @property {number[]} position
 * @property {number[]} velocity
 */

/**
 * @typedef {object} Frame
 * @property {"frame"} type
 * @property {number} clock
 * @property {number} first The ends of the timeline.
 * @property {number} last
 * @property {number} jumps It changes when the clock leaps.
 * @property {Float32Array} focus The centre and the radius of the action.
 * @property {Layer} bodies
 * @property {Layer | null} twin
 * @property {Body[]} watched
 * @property {boolean} playing
 * @property {boolean} seeking
 * @property {number | null} factor Null for as fast as it goes.
 * @property {[number, number] | null} reached The factor and the steps a second, as measured.
 */

/** @typedef {{clocks: Float64Array, energy: Float64Array, count: Float64Array, gap?: Float64Array}} Series */
/** @typedef {{clock: number, kind: string, bodies: Label[]}} Entry */

/**
 * @typedef {object} Report
 * @property {string} method
 * @property {string} gravity
 * @property {number | null} dt
 * @property {number | null} energy
 * @property {string | null} whyNoEnergy
 * @property {[string, number][]} counts
 * @property {string[]} warnings
 */

/**
 * @typedef {object} Settings
 * @property {number} G
 * @property {number} softening
 * @property {string | null} collisions
 * @property {number | null} restitution
 * @property {string} method
 * @property {number | null} dt
 */

/**
 * @typedef {object} Status
 * @property {"status"} type
 * @property {Settings | null} settings
 * @property {Report | null} report
 * @property {boolean} twin
 * @property {string | null} error
 * @property {boolean} canUndo
 * @property {number} heard The greatest `serial` of the messages that it has acted on.
 * @property {Series} series
 * @property {Entry[]} log
 */

/** @typedef {{type: "path", id: number | null, aimed: boolean, exact: boolean, traces: Trace[]}} Path */
/** @typedef {{type: "chunk", index: number, positions: Float32Array, velocities: Float32Array, sizes: Float32Array | null}} Chunk */
/** @typedef {{type: "file", content: Uint8Array<ArrayBuffer>, note: string}} Download */
/** @typedef {{type: "notice", text: string} | {type: "failure", text: string}} Words */
/** @typedef {Stage | Frame | Status | Path | Chunk | Download | Words} Packet */

/** @typedef {{type: string, [field: string]: any}} Message As `messages.py` defines them. */

/**
 * @typedef {object} Source Where packets come from: the engine, or a replay.
 * @property {(message: Message) => void} send
 * @property {(seconds: number) => void} tick Once before each drawing, with the time since the last.
 */

export {};
